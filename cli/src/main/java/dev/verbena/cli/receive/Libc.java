package dev.verbena.cli.receive;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.charset.Charset;
import java.nio.file.Path;

/// The calls that Java lacks on Linux. It gives no folder's descriptor, and tidies the slashes of a link's target.
@SuppressWarnings("restricted")
final class Libc {
    private static final int O_PATH = 010000000;
    private static final int O_CLOEXEC = 02000000;
    private static final int O_NONBLOCK = 04000;
    private static final int O_DIRECTORY = System.getProperty("os.arch").matches("aarch64|ppc64.*") ? 040000 : 0200000;
    private static final int O_NOFOLLOW = O_DIRECTORY << 1;
    private static final int POSIX_FADV_DONTNEED = 4;

    private static final Charset FILE_NAMES = Charset.forName(System.getProperty("sun.jnu.encoding"));
    private static final Linker.Option ERRNO = Linker.Option.captureCallState("errno");
    private static final MethodHandle OPEN =
            find("open", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT), ERRNO, Linker.Option.firstVariadicArg(2));
    private static final MethodHandle SYMLINK =
            find("symlink", FunctionDescriptor.of(JAVA_INT, ADDRESS, ADDRESS), ERRNO);
    private static final MethodHandle FADVISE =
            find("posix_fadvise", FunctionDescriptor.ofVoid(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_INT));
    private static final MethodHandle CLOSE = find("close", FunctionDescriptor.ofVoid(JAVA_INT));
    private static final MethodHandle STRERROR = find("strerror", FunctionDescriptor.of(ADDRESS, JAVA_INT));

    private interface Call {
        int run(Arena arena, MemorySegment errno) throws Throwable;
    }

    private Libc() {}

    /// Opens a folder of any mode, but not a link to one.
    static int openFolder(Path path) throws IOException {
        return call((arena, errno) -> (int)
                OPEN.invokeExact(errno, text(arena, path.toString()), O_PATH | O_CLOEXEC | O_DIRECTORY | O_NOFOLLOW));
    }

    static int openForReading(Path path) throws IOException {
        return call((arena, errno) ->
                (int) OPEN.invokeExact(errno, text(arena, path.toString()), O_NONBLOCK | O_CLOEXEC | O_NOFOLLOW));
    }

    /// Frees the pages of a file's start that are on disk already. It is only advice, so failures do not matter.
    static void dropCache(int descriptor, long length) {
        try {
            FADVISE.invokeExact(descriptor, 0L, length, POSIX_FADV_DONTNEED);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static void symlink(String target, Path link) throws IOException {
        var _ = call(
                (arena, errno) -> (int) SYMLINK.invokeExact(errno, text(arena, target), text(arena, link.toString())));
    }

    static void close(int descriptor) {
        try {
            CLOSE.invokeExact(descriptor);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    private static int call(Call call) throws IOException {
        String reason;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment errno = arena.allocate(Linker.Option.captureStateLayout());
            int result = call.run(arena, errno);
            if (result >= 0) {
                return result;
            }
            reason = ((MemorySegment) STRERROR.invokeExact(errno.get(JAVA_INT, 0)))
                    .reinterpret(Long.MAX_VALUE)
                    .getString(0);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
        throw new IOException(reason);
    }

    private static MemorySegment text(Arena arena, String text) {
        return arena.allocateFrom(JAVA_BYTE, (text + '\0').getBytes(FILE_NAMES));
    }

    private static MethodHandle find(String name, FunctionDescriptor type, Linker.Option... options) {
        Linker linker = Linker.nativeLinker();
        return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type, options);
    }
}
