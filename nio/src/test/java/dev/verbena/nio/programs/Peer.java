package dev.verbena.nio.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/// One end of a connection, which does as the lines of its standard input say and answers each with one.
public final class Peer {
    private final Noise sent = new Noise();
    private final Noise received = new Noise();
    private ServerSocketChannel listener;
    private InetSocketAddress address;
    private SocketChannel channel;

    private Peer() {}

    public static void main(String[] arguments) throws Exception {
        Peer peer = new Peer();
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = in.readLine(); line != null; line = in.readLine()) {
            try {
                System.out.println(peer.obey(line.split(" ", -1)));
            } catch (IOException e) {
                System.out.println(e + " after " + peer.received.position());
            }
        }
    }

    private Object obey(String[] words) throws Exception {
        return switch (words[0]) {
            case "listen" -> {
                listener = ServerSocketChannel.open().bind(new InetSocketAddress(words[1], Integer.parseInt(words[2])));
                address = (InetSocketAddress) listener.getLocalAddress();
                yield address.getPort();
            }
            case "connect" -> {
                channel = SocketChannel.open(new InetSocketAddress(words[1], Integer.parseInt(words[2])));
                yield "connected";
            }
            case "echo" -> echo();
            case "chat" -> chat(Long.parseLong(words[1]));
            case "write" -> channel.write(ByteBuffer.wrap(sent.next(Integer.parseInt(words[1]))));
            case "bye" -> channel.write(ByteBuffer.allocate(1));
            case "read" -> {
                byte[] bytes = channel.socket().getInputStream().readNBytes(Integer.parseInt(words[1]));
                received.check(ByteBuffer.wrap(bytes));
                yield bytes.length;
            }
            case "close" -> {
                channel.close();
                yield "closed";
            }
            case "reset" -> {
                channel.setOption(StandardSocketOptions.SO_LINGER, 0).close();
                yield "closed";
            }
            case "drain" -> drain();
            case "udp" -> {
                try (var udp = DatagramChannel.open()) {
                    yield udp.bind(address).isOpen();
                }
            }
            default -> throw new IllegalArgumentException(words[0]);
        };
    }

    /// Accepts, and answers each request of [#chat] until the last.
    private String echo() throws IOException {
        channel = listener.accept();
        listener.close();
        while (channel.socket().getInputStream().read() == 1) {
            channel.write(ByteBuffer.wrap(sent.next(1000)));
        }
        return "echoed";
    }

    /// Makes requests for some milliseconds, or until they have left TCP.
    private String chat(long millis) throws Exception {
        long deadline = System.nanoTime() + millis * 1_000_000;
        int offTcp = 0;
        while (offTcp < 5 && System.nanoTime() < deadline) {
            long before = Pair.writtenToKernel();
            channel.write(ByteBuffer.wrap(new byte[] {1}));
            offTcp = (Pair.writtenToKernel() - before) % 2 == 0 ? offTcp + 1 : 0;
            received.check(ByteBuffer.wrap(channel.socket().getInputStream().readNBytes(1000)));
            Thread.sleep(2);
        }
        return offTcp < 5 ? "on TCP" : "moved";
    }

    private String drain() throws IOException {
        long before = received.position();
        for (ByteBuffer into = ByteBuffer.allocate(100_000); channel.read(into.clear()) >= 0; ) {
            received.check(into.flip());
        }
        return "end after " + (received.position() - before);
    }
}
