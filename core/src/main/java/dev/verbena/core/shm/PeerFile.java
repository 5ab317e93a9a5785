package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Fcntl.SEEK_END;

import dev.verbena.core.memory.MappedFile;
import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.spi.MemoryAccount;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import org.jspecify.annotations.Nullable;

/// A peer's file, open for reading. Belongs to the worker's thread.
///
/// A mapping is twice as fast as `pread` once its pages are in place, but slower until then. So long reads come from
/// one only when some of the file has been read twice.
final class PeerFile {
    private static final int LONG_READ = 64 << 10;
    private static final MethodHandle PREAD = Libc.pread.handle();
    private static final MethodHandle LSEEK = Fcntl.lseek.handle();

    private final int descriptor;
    private final MemoryAccount account;
    private @Nullable Pages pages;
    private long bytesRead;
    private long furthest;
    private boolean mappingTried;
    private boolean used = true;

    PeerFile(int descriptor, MemoryAccount account) {
        this.descriptor = descriptor;
        this.account = account;
    }

    /// Returns false if the file does not have the whole range.
    boolean read(long offset, MemorySegment target, long targetOffset, long length) {
        used = true;
        bytesRead += length;
        furthest = Math.max(furthest, offset + length);
        MemorySegment mapping = length < LONG_READ || bytesRead <= furthest ? MemorySegment.NULL : mapping();
        if (offset <= mapping.byteSize() - length) {
            // The last page reads as zeros past the file's end.
            return MappedFile.tryCopy(mapping, offset, target, targetOffset, length) && size() >= offset + length;
        }
        try {
            long address = target.address() + targetOffset;
            for (long done = 0, count; done < length; done += count) {
                count = (long) PREAD.invokeExact(descriptor, address + done, length - done, offset + done);
                if (count <= 0) {
                    return false;
                }
            }
            return true;
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Closes it if nothing was read since the last call, and returns whether it did.
    boolean closeIfUnused() {
        boolean unused = !used;
        used = false;
        if (unused) {
            close();
        }
        return unused;
    }

    void close() {
        if (pages != null) {
            account.addMapped(-pages.segment().byteSize());
            pages.free();
        }
        Libc.close.call(descriptor);
    }

    private MemorySegment mapping() {
        if (!mappingTried) {
            mappingTried = true;
            try {
                pages = new Pages(descriptor, size(), false);
                account.addMapped(pages.segment().byteSize());
            } catch (IOException refused) {
                // It can still be read.
            }
        }
        return pages == null ? MemorySegment.NULL : pages.segment();
    }

    private long size() {
        try {
            return (long) LSEEK.invokeExact(descriptor, 0L, SEEK_END);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }
}
