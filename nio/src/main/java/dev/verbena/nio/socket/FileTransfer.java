package dev.verbena.nio.socket;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.nio.jdk.Jdk;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;

/// Copies a file to a connection that has moved, through a buffer that stays in the processor's cache.
final class FileTransfer {
    private static final int PIECE = 64 << 10;
    private static final MethodHandle PREAD = Libc.pread.handle();
    private static final Queue<ByteBuffer> SPARE = new ArrayBlockingQueue<>(64);

    private FileTransfer() {}

    static long copy(FileDescriptor file, long position, long most, Output output) throws IOException {
        ByteBuffer spare = SPARE.poll();
        ByteBuffer buffer = spare != null ? spare : ByteBuffer.allocateDirect(PIECE);
        long done = 0;
        try {
            while (done < most) {
                long size = read(file, buffer.clear(), Math.min(PIECE, most - done), position + done);
                if (size <= 0) {
                    // The JDK then reads the file itself, and throws what it should.
                    return done == 0 && size < 0 ? Jdk.UNSUPPORTED_CASE : done;
                }
                int written = output.write(buffer.limit((int) size));
                done += Math.max(written, 0);
                if (written < size) {
                    return done == 0 ? written : done;
                }
            }
        } catch (IOException e) {
            if (done == 0) {
                throw e;
            }
        } finally {
            SPARE.offer(buffer);
        }
        return done;
    }

    private static long read(FileDescriptor file, ByteBuffer buffer, long size, long position) {
        try {
            return (long) PREAD.invokeExact(
                    Jdk.number(file), MemorySegment.ofBuffer(buffer).address(), size, position);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }
}
