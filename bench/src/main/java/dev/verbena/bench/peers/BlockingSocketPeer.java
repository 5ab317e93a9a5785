package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/// A blocking `Socket` on loopback, with no framing.
final class BlockingSocketPeer extends MessagePeer {
    private final byte[] bytes;
    private final InputStream in;
    private final OutputStream out;

    BlockingSocketPeer(boolean client, Mode mode, int size) throws IOException {
        super(client, mode);
        bytes = new byte[size];
        Socket socket;
        if (client) {
            socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(IN.readLine()));
            tell("");
        } else {
            try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                tell(server.getLocalPort());
                IN.readLine();
                socket = server.accept();
            }
        }
        socket.setTcpNoDelay(true);
        in = socket.getInputStream();
        out = socket.getOutputStream();
    }

    @Override
    void send() throws IOException {
        out.write(bytes);
    }

    @Override
    void receive(long count) throws IOException {
        for (long i = 0; i < count; i++) {
            if (in.readNBytes(bytes, 0, bytes.length) < bytes.length) {
                throw new IOException("the other end has gone");
            }
        }
    }
}
