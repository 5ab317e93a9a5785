package dev.verbena.core.socket;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.EALREADY;
import static dev.verbena.ffi.libc.Errno.EINPROGRESS;
import static dev.verbena.ffi.libc.Errno.EISCONN;
import static dev.verbena.ffi.libc.Sockets.IPPROTO_TCP;
import static dev.verbena.ffi.libc.Sockets.MSG_MORE;
import static dev.verbena.ffi.libc.Sockets.MSG_NOSIGNAL;
import static dev.verbena.ffi.libc.Sockets.SOL_SOCKET;
import static dev.verbena.ffi.libc.Sockets.SO_KEEPALIVE;
import static dev.verbena.ffi.libc.Sockets.TCP_INFO;
import static dev.verbena.ffi.libc.Sockets.TCP_KEEPCNT;
import static dev.verbena.ffi.libc.Sockets.TCP_KEEPIDLE;
import static dev.verbena.ffi.libc.Sockets.TCP_KEEPINTVL;
import static dev.verbena.ffi.libc.Sockets.TCP_NODELAY;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.Libc.iovec;
import dev.verbena.ffi.libc.Sockets;
import dev.verbena.ffi.libc.Sockets.msghdr;
import dev.verbena.ffi.libc.Sockets.tcp_info;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.BindException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// A connection on Linux.
final class LinuxSocket extends LinuxDescriptor implements TcpSocket {
    /// Caps the kernel's back-off between probes, from Linux 6.15. Older headers lack the name.
    private static final int TCP_RTO_MAX_MS = 44;

    private final NativeBlocks blocks = new NativeBlocks();
    private final MemorySegment option = blocks.allocate(tcp_info.ROOM, 8);
    private final MemorySegment optionLength = blocks.allocate(JAVA_INT);
    private @Nullable InetSocketAddress remote;

    private LinuxSocket(Family family) throws IOException {
        super(Sockets.SOCK_STREAM, family);
    }

    private LinuxSocket(Family family, int descriptor, InetSocketAddress remote) {
        super(family, descriptor);
        this.remote = remote;
    }

    static LinuxSocket open(Family family) throws IOException {
        return new LinuxSocket(family).withoutDelay();
    }

    static LinuxSocket adopt(Family family, int descriptor, InetSocketAddress remote) throws IOException {
        return new LinuxSocket(family, descriptor, remote).withoutDelay();
    }

    /// Throws `BindException` only if the socket cannot leave from where it should.
    static LinuxSocket dial(InetSocketAddress address, @Nullable InetSocketAddress from) throws IOException {
        LinuxSocket socket = open(Family.of(address));
        try {
            if (from != null) {
                socket.bind(from);
            }
        } catch (IOException e) {
            socket.close();
            throw new BindException("cannot leave from " + from + ": " + e.getMessage());
        }
        try {
            socket.connect(address);
            return socket;
        } catch (IOException e) {
            socket.close();
            throw e instanceof BindException ? new IOException(e.getMessage(), e) : e;
        }
    }

    @Override
    public void connect(InetSocketAddress address) throws IOException {
        remote = address;
        long result = callWith(Sockets.connect, address);
        checked(result == -EINPROGRESS ? 0 : result);
    }

    @Override
    public boolean finishConnect() throws IOException {
        // Asking again is the one test that tells "not yet" from "done" after a false alarm.
        long result = callWith(Sockets.connect, remoteAddress());
        if (result == -EALREADY || result == -EINPROGRESS) {
            return false;
        }
        checked(result == -EISCONN ? 0 : result);
        return true;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return Objects.requireNonNull(remote);
    }

    @Override
    public int read(MemorySegment target, long offset, int length) throws IOException {
        int result = Syscalls.recv(descriptor(), addressOf(target, offset, length), length);
        if (result == -EAGAIN) {
            return 0;
        }
        return result == 0 ? -1 : checked(result);
    }

    @Override
    public int write(MemorySegment source, long offset, int length, boolean more) throws IOException {
        int flags = more ? MSG_NOSIGNAL | MSG_MORE : MSG_NOSIGNAL;
        int result = Syscalls.send(descriptor(), addressOf(source, offset, length), length, flags);
        return result == -EAGAIN ? 0 : checked(result);
    }

    @Override
    public int writeBorrowed(MemorySegment source, long offset, int length) throws IOException {
        int result = Syscalls.send(descriptor(), addressOf(source, offset, length), length, MSG_NOSIGNAL, source);
        return result == -EAGAIN ? 0 : checked(result);
    }

    /// A call can hold only so many segments. The kernel survives one that is freed meanwhile, and we then throw.
    @Override
    public long write(MemorySegment[] parts) throws IOException {
        long result;
        try (Scratch scratch = new Scratch()) {
            long header = scratch.allocate(msghdr.SIZE + (long) parts.length * iovec.SIZE);
            long vector = header + msghdr.SIZE;
            for (int i = 0; i < parts.length; i++) {
                iovec.iov_base.set(vector + (long) i * iovec.SIZE, parts[i].address());
                iovec.iov_len.set(vector + (long) i * iovec.SIZE, parts[i].byteSize());
            }
            msghdr.msg_iov.set(header, vector);
            msghdr.msg_iovlen.set(header, parts.length);
            result = Sockets.sendmsg.callForErrno(descriptor(), header, MSG_NOSIGNAL);
        }
        for (MemorySegment part : parts) {
            if (!part.scope().isAlive()) {
                throw new IllegalStateException("a buffer was freed while it was being written");
            }
        }
        return result == -EAGAIN ? 0 : checked(result);
    }

    @Override
    public void shutdownOutput() throws IOException {
        long result = Sockets.shutdown.callForErrno(descriptor(), Sockets.SHUT_WR);
        checked(result == -Errno.ENOTCONN ? 0 : result);
    }

    @Override
    public void resetOnClose() throws IOException {
        try (Scratch scratch = new Scratch()) {
            // These 8 bytes are a struct linger that is on, with no time.
            checked(Sockets.setsockopt.callForErrno(
                    descriptor(), SOL_SOCKET, Sockets.SO_LINGER, scratch.int64(1), Long.BYTES));
        }
    }

    /// `TCP_USER_TIMEOUT` would be simpler, but it also ends a healthy peer that stops reading.
    @Override
    public void keepAlive(Duration timeout) throws IOException {
        KeepAlive plan = KeepAlive.within(timeout);
        setOption(SOL_SOCKET, SO_KEEPALIVE, 1);
        setOption(IPPROTO_TCP, TCP_KEEPIDLE, plan.idleSeconds());
        setOption(IPPROTO_TCP, TCP_KEEPINTVL, plan.intervalSeconds());
        setOption(IPPROTO_TCP, TCP_KEEPCNT, plan.probes());
        try {
            setOption(IPPROTO_TCP, TCP_RTO_MAX_MS, 1000 * Math.min(plan.intervalSeconds(), 120));
        } catch (IOException olderKernel) {
            // A host that dies while its window is shut is then noticed later, at the kernel's own pace.
        }
    }

    @Override
    public Delivery delivery(Duration timeout) {
        if (descriptor() < 0) {
            return Delivery.SETTLED;
        }
        long info = option.address();
        optionLength.set(JAVA_INT, 0, tcp_info.ROOM);
        if (Syscalls.getsockopt(descriptor(), IPPROTO_TCP, TCP_INFO, info, optionLength.address()) < 0) {
            return Delivery.SETTLED;
        }
        // One probe may simply be on its way. A second goes out only if the first got no answer.
        boolean asking = tcp_info.tcpi_retransmits.get(info) > 0 || tcp_info.tcpi_probes.get(info) > 1;
        if (asking && tcp_info.tcpi_last_ack_recv.get(info) >= timeout.toMillis()) {
            return Delivery.UNANSWERED;
        }
        boolean pending = tcp_info.tcpi_unacked.get(info) > 0 || tcp_info.tcpi_notsent_bytes.get(info) > 0;
        return pending ? Delivery.IN_FLIGHT : Delivery.SETTLED;
    }

    @Override
    public synchronized void close() {
        super.close();
        blocks.free();
    }

    private LinuxSocket withoutDelay() throws IOException {
        try {
            setOption(IPPROTO_TCP, TCP_NODELAY, 1);
            return this;
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    private static long addressOf(MemorySegment segment, long offset, int length) {
        return segment.address() + Objects.checkFromIndexSize(offset, length, segment.byteSize());
    }
}
