package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/// A bare socket that spins, with direct buffers and no framing.
final class SocketPeer extends MessagePeer {
    private final SocketChannel channel;
    private final ByteBuffer out;
    private final ByteBuffer in;

    SocketPeer(boolean client, boolean unix, Mode mode, int size) throws IOException {
        super(client, mode);
        out = ByteBuffer.allocateDirect(size);
        in = ByteBuffer.allocateDirect(Math.max(size, 256 << 10));
        channel = client ? connect(unix) : accept(unix);
        channel.configureBlocking(false);
        if (!unix) {
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        }
    }

    @Override
    void send() throws IOException {
        for (out.clear(); out.hasRemaining(); ) {
            channel.write(out);
        }
    }

    @Override
    void receive(long count) throws IOException {
        for (long left = count * out.capacity(); left > 0; left -= in.position()) {
            if (channel.read(in.clear()) < 0) {
                throw new IOException("the other end has gone");
            }
        }
    }

    private static SocketChannel connect(boolean unix) throws IOException {
        String place = IN.readLine();
        tell("");
        return SocketChannel.open(
                unix
                        ? UnixDomainSocketAddress.of(place)
                        : new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(place)));
    }

    private static SocketChannel accept(boolean unix) throws IOException {
        try (var server = ServerSocketChannel.open(unix ? StandardProtocolFamily.UNIX : StandardProtocolFamily.INET)) {
            server.bind(unix ? null : new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            String place = server.getLocalAddress() instanceof InetSocketAddress address
                    ? String.valueOf(address.getPort())
                    : server.getLocalAddress().toString();
            tell(place);
            IN.readLine();
            SocketChannel accepted = server.accept();
            if (unix) {
                Files.delete(Path.of(place));
            }
            return accepted;
        }
    }
}
