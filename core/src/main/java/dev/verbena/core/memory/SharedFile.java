package dev.verbena.core.memory;

import static dev.verbena.ffi.libc.Fcntl.F_ADD_SEALS;
import static dev.verbena.ffi.libc.Fcntl.F_GET_SEALS;
import static dev.verbena.ffi.libc.Fcntl.F_SEAL_GROW;
import static dev.verbena.ffi.libc.Fcntl.F_SEAL_SEAL;
import static dev.verbena.ffi.libc.Fcntl.F_SEAL_SHRINK;
import static dev.verbena.ffi.libc.Fcntl.MFD_ALLOW_SEALING;
import static dev.verbena.ffi.libc.Fcntl.MFD_CLOEXEC;
import static dev.verbena.ffi.libc.Fcntl.O_PATH;
import static dev.verbena.ffi.libc.Fcntl.O_RDWR;
import static dev.verbena.ffi.libc.Fcntl.SEEK_END;
import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Limits;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicBoolean;

/// Memory that other processes of this user can map: a sealed memfd, which no folder lists and no crash leaves behind.
///
/// A peer opens it through `/proc`. Its name is random, so giving the name proves that one was told of it.
public final class SharedFile {
    /// What a peer needs in order to open one, given the process.
    public record Ticket(int descriptor, long high, long low) {
        public static Ticket decode(Decoder in) {
            return new Ticket(in.int32(), in.int64(), in.int64());
        }

        public Encoder encode(Encoder out) {
            return out.int32(descriptor).int64(high).int64(low);
        }

        private String name(String purpose) {
            return "verbena-" + purpose + "-" + HexFormat.of().toHexDigits(high)
                    + HexFormat.of().toHexDigits(low);
        }
    }

    /// Stands for this process in place of its id. The id would name another process if `/proc` belongs to an outer
    /// namespace.
    public static final int SELF = -1;

    /// Only when the kernel refuses to overcommit can touching a new page fail, and then it does so with SIGBUS.
    public static final boolean MUST_RESERVE = isOvercommitStrict();

    private static final int OWNER_ONLY = 0b110_000_000;

    public final Pages pages;
    public final Ticket ticket;
    private final AtomicBoolean open = new AtomicBoolean(true);

    /// Makes zeroed memory.
    ///
    /// @param purpose keeps a file of one kind from being passed off as another
    public SharedFile(String purpose, long size) throws IOException {
        this(purpose, size, false);
    }

    /// Makes zeroed memory. If it is sparse, each part must be [reserved][#reserve] before it is touched.
    public SharedFile(String purpose, long size, boolean sparse) throws IOException {
        Ticket named = new Ticket(-1, Secrets.next(), Secrets.next());
        try (Scratch scratch = new Scratch()) {
            int descriptor = (int)
                    call(Fcntl.memfd_create, scratch.string(named.name(purpose)), MFD_CLOEXEC | MFD_ALLOW_SEALING);
            try (Undo undo = new Undo()) {
                undo.add(() -> Libc.close.call(descriptor));
                Limits.requireSpare(descriptor);
                call(Fcntl.fchmod, descriptor, OWNER_ONLY);
                call(Fcntl.ftruncate, descriptor, size);
                if (MUST_RESERVE && !sparse) {
                    call(Fcntl.fallocate, descriptor, 0, 0, size);
                }
                call(Fcntl.fcntl, descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
                pages = new Pages(descriptor, size, true);
                var _ = undo.keep();
            }
            ticket = new Ticket(descriptor, named.high(), named.low());
        }
    }

    /// Maps the whole of another process's file. Of a sparse one, only the parts that it has reserved may be touched.
    public static Pages map(int process, Ticket ticket, String purpose, boolean sparse) throws IOException {
        int descriptor = reopen(process, ticket.descriptor(), "/memfd:" + ticket.name(purpose) + " (deleted)", O_RDWR);
        try {
            if ((call(Fcntl.fcntl, descriptor, F_GET_SEALS, 0) & F_SEAL_SHRINK) == 0) {
                throw new IOException("the peer's memory is not sealed against shrinking");
            }
            long size = call(Fcntl.lseek, descriptor, 0, SEEK_END);
            if (MUST_RESERVE && !sparse) {
                call(Fcntl.fallocate, descriptor, 0, 0, size);
            }
            return new Pages(descriptor, size, true);
        } finally {
            Libc.close.call(descriptor);
        }
    }

    /// Opens another process's descriptor, but only if it is the expected file: opening a device can itself do harm.
    public static int reopen(int process, int descriptor, String expected, int flags) throws IOException {
        try (Scratch scratch = new Scratch()) {
            String path = "/proc/" + (process == SELF ? "self" : process) + "/fd/" + descriptor;
            long place = call(Fcntl.open, scratch.string(path), O_PATH | O_CLOEXEC, 0);
            try {
                if (!nameOf((int) place).equals(expected)) {
                    throw new IOException(
                            process == SELF
                                    ? "it sent another file than it named"
                                    : "process " + process + " here does not have it");
                }
                return (int)
                        call(Fcntl.open, scratch.string("/proc/self/fd/" + place), flags | O_CLOEXEC | O_NONBLOCK, 0);
            } finally {
                Libc.close.call(place);
            }
        }
    }

    public static String nameOf(int descriptor) throws IOException {
        return Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
    }

    public void reserve(long offset, long length) throws IOException {
        if (MUST_RESERVE) {
            call(Fcntl.fallocate, ticket.descriptor(), 0, offset, length);
        }
    }

    /// Lets no more peers open it. Those that have mapped it keep it. Safe to call twice.
    public void withdraw() {
        if (open.getAndSet(false)) {
            Libc.close.call(ticket.descriptor());
        }
    }

    private static long call(CFunction function, long... arguments) throws IOException {
        try {
            long result;
            do {
                result = function.callForErrno(arguments);
            } while (result == -Errno.EINTR);
            return Errno.check(function.prototype().name(), result);
        } catch (UnavailableException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    private static boolean isOvercommitStrict() {
        try {
            return Files.readAllLines(Path.of("/proc/sys/vm/overcommit_memory")).contains("2");
        } catch (IOException unknown) {
            return true;
        }
    }
}
