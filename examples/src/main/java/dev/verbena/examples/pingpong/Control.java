package dev.verbena.examples.pingpong;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.ofi.Address;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/// The TCP connection over which `fi_pingpong` swaps addresses and keeps in step.
final class Control implements AutoCloseable {
    private final Socket socket;
    private final boolean client;

    private Control(Socket socket, boolean client) throws IOException {
        this.socket = socket;
        this.client = client;
        socket.setSoTimeout(30_000);
    }

    static Control connect(String host, int port) throws IOException {
        return new Control(new Socket(InetAddress.getAllByName(host)[0], port), true);
    }

    static Control accept(String host, int port) throws IOException {
        try (ServerSocket listener = new ServerSocket(port, 1, InetAddress.getAllByName(host)[0])) {
            return new Control(listener.accept(), false);
        }
    }

    boolean isClient() {
        return client;
    }

    String localHost() {
        return socket.getLocalAddress().getHostAddress();
    }

    /// The length is big-endian, but the format is in the host's order.
    void sendName(Address name) throws IOException {
        byte[] bytes = name.bytes();
        ByteBuffer out = ByteBuffer.allocate(8 + bytes.length).putInt(bytes.length);
        socket.getOutputStream()
                .write(out.order(ByteOrder.nativeOrder())
                        .putInt(name.format())
                        .put(bytes)
                        .array());
    }

    Address receiveName() throws IOException {
        ByteBuffer header = ByteBuffer.wrap(read(8));
        int length = header.getInt();
        return Address.of(header.order(ByteOrder.nativeOrder()).getInt(), read(length));
    }

    /// The client says one thing, and the server answers with another.
    void exchange(String question, String answer) throws IOException {
        if (client) {
            socket.getOutputStream().write(question.getBytes(US_ASCII));
        }
        String expected = client ? answer : question;
        if (!new String(read(expected.length()), US_ASCII).equals(expected)) {
            throw new IOException("the peer is out of step; give both sides the same options");
        }
        if (!client) {
            socket.getOutputStream().write(answer.getBytes(US_ASCII));
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private byte[] read(int length) throws IOException {
        byte[] bytes = socket.getInputStream().readNBytes(length);
        if (bytes.length < length) {
            throw new EOFException("the peer has gone");
        }
        return bytes;
    }
}
