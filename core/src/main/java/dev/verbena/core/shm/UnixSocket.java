package dev.verbena.core.shm;

import static dev.verbena.ffi.libc.Libc.O_CLOEXEC;
import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static dev.verbena.ffi.libc.Sockets.AF_UNIX;
import static dev.verbena.ffi.libc.Sockets.MSG_CMSG_CLOEXEC;
import static dev.verbena.ffi.libc.Sockets.MSG_CTRUNC;
import static dev.verbena.ffi.libc.Sockets.MSG_NOSIGNAL;
import static dev.verbena.ffi.libc.Sockets.MSG_PEEK;
import static dev.verbena.ffi.libc.Sockets.SCM_RIGHTS;
import static dev.verbena.ffi.libc.Sockets.SOCK_DGRAM;
import static dev.verbena.ffi.libc.Sockets.SOCK_SEQPACKET;
import static dev.verbena.ffi.libc.Sockets.SOL_SOCKET;
import static dev.verbena.ffi.libc.Sockets.SO_PEERCRED;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Fcntl;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ffi.libc.Libc.iovec;
import dev.verbena.ffi.libc.Sockets;
import dev.verbena.ffi.libc.Sockets.cmsghdr;
import dev.verbena.ffi.libc.Sockets.msghdr;
import dev.verbena.ffi.libc.Sockets.sockaddr_un;
import dev.verbena.ffi.libc.Sockets.ucred;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A Unix socket that carries descriptors, and never blocks. A name that starts with NUL is an abstract one.
public final class UnixSocket implements AutoCloseable {
    static final int BACKLOG = 4096;
    private static final int LONGEST_MESSAGE = 64;
    private static final int OWNER_ONLY = 0b110_000_000;

    private final int descriptor;

    private UnixSocket(long descriptor) {
        this.descriptor = (int) descriptor;
    }

    public static UnixSocket open() throws IOException {
        return open(SOCK_SEQPACKET);
    }

    public static UnixSocket listen(String name) throws IOException {
        UnixSocket socket = open();
        try (Undo undo = new Undo()) {
            undo.add(socket::close);
            // The file that bind makes takes the socket's mode.
            Fcntl.fchmod.call(socket.descriptor, OWNER_ONLY);
            Errno.check("bind", socket.callWithName(Sockets.bind, name));
            Errno.check("listen", Sockets.listen.callForErrno(socket.descriptor, BACKLOG));
            var _ = undo.keep();
            return socket;
        }
    }

    /// Returns whether a socket's file has no socket behind it. The probe is a datagram socket, so a live listener's
    /// type does not match, and the listener never sees a connection.
    static boolean isAbandoned(String path) throws IOException {
        try (UnixSocket probe = open(SOCK_DGRAM)) {
            return probe.connect(path) == Errno.ECONNREFUSED;
        }
    }

    /// Returns 0, or the error's number, after which another name may be tried.
    public int connect(String name) {
        return (int) -callWithName(Sockets.connect, name);
    }

    /// Returns null if nobody is waiting.
    public @Nullable UnixSocket accept() throws IOException {
        long result = Sockets.accept4.callForErrno(descriptor, 0, 0, O_CLOEXEC | O_NONBLOCK);
        return result == -Errno.EAGAIN ? null : new UnixSocket(Errno.check("accept4", result));
    }

    /// Refuses a peer that the kernel does not vouch for as our own user.
    public void requireSameUser() throws IOException {
        try (Scratch scratch = new Scratch()) {
            long credentials = scratch.allocate(ucred.SIZE);
            Errno.check(
                    "getsockopt",
                    Sockets.getsockopt.callForErrno(
                            descriptor, SOL_SOCKET, SO_PEERCRED, credentials, scratch.int32(ucred.SIZE)));
            int user = ucred.uid.getInt(credentials);
            if (user != (int) Fcntl.geteuid.call()) {
                throw new IOException("it runs as another user");
            }
            if (Namespaces.isAmbiguous(user)) {
                throw new IOException(
                        "it may run as another user, since this user namespace shows all unknown users as " + user
                                + ", which is also our id; run under another id");
            }
        }
    }

    public void send(byte[] message, int... descriptors) throws IOException {
        try (Scratch scratch = new Scratch()) {
            long header = header(scratch, scratch.bytes(message), message.length, descriptors.length);
            long control = msghdr.msg_control.get(header);
            cmsghdr.cmsg_len.set(control, msghdr.msg_controllen.get(header));
            cmsghdr.cmsg_level.set(control, SOL_SOCKET);
            cmsghdr.cmsg_type.set(control, SCM_RIGHTS);
            for (int i = 0; i < descriptors.length; i++) {
                RawMemory.setInt(control + controlSize(i), descriptors[i]);
            }
            Errno.check("sendmsg", Sockets.sendmsg.callForErrno(descriptor, header, MSG_NOSIGNAL));
        }
    }

    /// Returns the next message and leaves it there, with its descriptors. It is null if none has come, and empty
    /// if none will.
    public byte @Nullable [] peek() {
        try (Scratch scratch = new Scratch()) {
            long buffer = scratch.allocate(LONGEST_MESSAGE);
            long size = Sockets.recv.callForErrno(descriptor, buffer, LONGEST_MESSAGE, MSG_PEEK);
            return size == -Errno.EAGAIN ? null : RawMemory.getBytes(buffer, Math.max(size, 0));
        }
    }

    /// Takes the next message, and returns its descriptors, of which there must be this many.
    ///
    /// @param undo is given the closing of each one that came, even if this throws
    public int[] receive(int count, Undo undo) throws IOException {
        try (Scratch scratch = new Scratch()) {
            long header = header(scratch, scratch.allocate(LONGEST_MESSAGE), LONGEST_MESSAGE, count);
            long size = Errno.check("recvmsg", Sockets.recvmsg.callForErrno(descriptor, header, MSG_CMSG_CLOEXEC));
            long control = msghdr.msg_control.get(header);
            boolean rights =
                    cmsghdr.cmsg_level.get(control) == SOL_SOCKET && cmsghdr.cmsg_type.get(control) == SCM_RIGHTS;
            int[] received = new int[rights ? (int) (cmsghdr.cmsg_len.get(control) - cmsghdr.SIZE) / Integer.BYTES : 0];
            Arrays.setAll(received, i -> RawMemory.getInt(control + controlSize(i)));
            Arrays.stream(received).forEach(each -> undo.add(() -> Libc.close.call(each)));
            // The kernel closes those that it had no room for.
            boolean dropped = (msghdr.msg_flags.get(header) & MSG_CTRUNC) != 0;
            if (dropped && received.length < count) {
                throw new IOException("its descriptors were dropped; check `ulimit -n` and the security policy");
            }
            if (dropped || received.length != count) {
                throw new IOException(size == 0 ? "it closed its socket" : "it did not send " + count + " descriptors");
            }
            return received;
        }
    }

    public int descriptor() {
        return descriptor;
    }

    @Override
    public void close() {
        Libc.close.call(descriptor);
    }

    private static UnixSocket open(int type) throws IOException {
        return new UnixSocket(
                Errno.check("socket", Sockets.socket.callForErrno(AF_UNIX, type | O_CLOEXEC | O_NONBLOCK, 0)));
    }

    private long callWithName(CFunction function, String name) {
        byte[] path = name.getBytes(US_ASCII);
        Objects.checkIndex(path.length, sockaddr_un.sun_path.length());
        try (Scratch scratch = new Scratch()) {
            long address = scratch.allocate(sockaddr_un.SIZE);
            sockaddr_un.sun_family.set(address, AF_UNIX);
            RawMemory.setBytes(sockaddr_un.sun_path.in(address), path);
            return function.callForErrno(descriptor, address, (long) sockaddr_un.sun_path.offset() + path.length);
        }
    }

    private static long header(Scratch scratch, long buffer, int size, int descriptors) {
        long vector = scratch.allocate(iovec.SIZE);
        iovec.iov_base.set(vector, buffer);
        iovec.iov_len.set(vector, size);
        long header = scratch.allocate(msghdr.SIZE);
        msghdr.msg_iov.set(header, vector);
        msghdr.msg_iovlen.set(header, 1);
        msghdr.msg_control.set(header, scratch.allocate(controlSize(descriptors)));
        msghdr.msg_controllen.set(header, controlSize(descriptors));
        return header;
    }

    private static long controlSize(int descriptors) {
        return cmsghdr.SIZE + (long) descriptors * Integer.BYTES;
    }
}
