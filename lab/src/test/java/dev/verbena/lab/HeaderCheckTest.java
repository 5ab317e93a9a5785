package dev.verbena.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Membarrier;
import dev.verbena.ffi.libc.Sockets;
import dev.verbena.ffi.libc.Time;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HeaderCheckTest {
    @TempDir
    Path folder;

    @Test
    void theLibcBindingMatchesTheHeaders() throws IOException {
        var check = new HeaderCheck(
                        "dlfcn.h",
                        "errno.h",
                        "fcntl.h",
                        "netinet/in.h",
                        "linux/membarrier.h",
                        "linux/tcp.h",
                        "poll.h",
                        "pthread.h",
                        "sched.h",
                        "signal.h",
                        "stdlib.h",
                        "string.h",
                        "sys/epoll.h",
                        "sys/eventfd.h",
                        "sys/ioctl.h",
                        "sys/mman.h",
                        "sys/resource.h",
                        "sys/socket.h",
                        "sys/stat.h",
                        "sys/syscall.h",
                        "sys/timerfd.h",
                        "sys/uio.h",
                        "sys/un.h",
                        "time.h",
                        "unistd.h")
                .bindings(
                        Libc.class, Errno.class, Epoll.class, Fcntl.class, Membarrier.class, Sockets.class, Time.class);
        assertThat(check.refuted(folder)).isEmpty();
    }

    /// One mistake of each kind.
    public static final class Mistaken {
        public static final int AF_INET = 3;
        public static final CFunction close = NativeLibrary.LIBC.function("int close(long)");

        public static final class iovec {
            private static final CStruct LAYOUT = new CStruct();
            public static final CField iov_base = LAYOUT.int32();
            public static final CField iov_len = LAYOUT.skip(1, 8).int64();
            public static final int SIZE = LAYOUT.size();
        }
    }

    @Test
    void aWrongOffsetWidthSizeConstantOrSignatureIsRefuted() throws IOException {
        var check = new HeaderCheck("sys/socket.h", "sys/uio.h", "unistd.h").bindings(Mistaken.class);
        assertThat(check.refuted(folder))
                .containsExactlyInAnyOrder(
                        "(int) (AF_INET) == 3",
                        "__builtin_types_compatible_p(__typeof__(close), int (long))",
                        "sizeof(((struct iovec *) 0)->iov_base) == 4",
                        "offsetof(struct iovec, iov_len) == 16",
                        "sizeof(struct iovec) == 24");
    }
}
