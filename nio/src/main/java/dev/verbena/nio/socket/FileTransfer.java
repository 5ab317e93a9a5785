package dev.verbena.nio.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.nio.jdk.Jdk;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import org.jspecify.annotations.Nullable;

/// Copies a file to a connection that has moved, through a buffer that stays in the processor's cache.
///
/// A blocking transfer must end when its file is closed, which only the JDK can see. So after each wait it reports
/// an interrupted system call. The JDK repeats the call if the file is still open, and the transfer goes on.
final class FileTransfer {
    private static final int PIECE = 64 << 10;
    private static final long LONGEST_WAIT_NANOS = 50_000_000;
    private static final MethodHandle PREAD = Libc.pread.handle();
    private static final Queue<ByteBuffer> SPARE = new ArrayBlockingQueue<>(64);

    private final Connection connection;
    private @Nullable FileDescriptor unfinished;
    private long doneBefore;

    FileTransfer(Connection connection) {
        this.connection = connection;
    }

    long copy(FileDescriptor file, long position, long most) throws IOException {
        ByteBuffer spare = SPARE.poll();
        ByteBuffer buffer = spare != null ? spare : ByteBuffer.allocateDirect(PIECE);
        ByteBuffer[] sources = {buffer};
        long done = file.equals(unfinished) ? doneBefore : 0;
        unfinished = null;
        try {
            while (done < most) {
                long size = read(file, buffer.clear(), Math.min(PIECE, most - done), position + done);
                if (size <= 0) {
                    // The JDK then reads the file itself, and throws what it should.
                    return done == 0 && size < 0 ? Jdk.UNSUPPORTED_CASE : done;
                }
                buffer.limit((int) size);
                long written = connection.output.writeMoved(sources, 0, 1, false);
                done += Math.max(written, 0);
                if (written < size && connection.channel.isBlocking()) {
                    requireNonNull(connection.bridge).await(Epoll.EPOLLOUT, LONGEST_WAIT_NANOS);
                    unfinished = file;
                    doneBefore = done;
                    return Jdk.INTERRUPTED;
                }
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
