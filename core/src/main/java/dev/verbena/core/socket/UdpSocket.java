package dev.verbena.core.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Errno;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.ffi.libc.Sockets;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/// A UDP socket on Linux, which never blocks.
public final class UdpSocket extends LinuxDescriptor {
    /// What came, and from where.
    @SuppressWarnings("ArrayRecordComponent")
    public record Datagram(InetSocketAddress from, byte[] bytes) {}

    public UdpSocket(InetSocketAddress address) throws IOException {
        super(Sockets.SOCK_DGRAM, Family.preferred());
        try {
            bind(address);
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    public void send(byte[] message, InetSocketAddress to) throws IOException {
        byte[] address = family.encode(to);
        try (Scratch scratch = new Scratch()) {
            checked(Sockets.sendto.callForErrno(
                    descriptor(), scratch.bytes(message), message.length, 0, scratch.bytes(address), address.length));
        }
    }

    /// Returns the start of the next datagram, or null if none has come.
    public @Nullable Datagram receive(int most) throws IOException {
        try (Scratch scratch = new Scratch()) {
            long buffer = scratch.allocate(most);
            long from = scratch.allocate(SocketAddresses.ROOM);
            long size = Sockets.recvfrom.callForErrno(
                    descriptor(), buffer, most, 0, from, scratch.int32(SocketAddresses.ROOM));
            return size == -Errno.EAGAIN
                    ? null
                    : new Datagram(
                            requireNonNull(SocketAddresses.decode(from)), RawMemory.getBytes(buffer, checked(size)));
        }
    }
}
