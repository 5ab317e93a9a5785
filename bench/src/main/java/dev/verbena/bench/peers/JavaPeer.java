package dev.verbena.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;

/// One end of a measured pair in Java. It speaks the protocol that `ofi_peer.c` describes.
public abstract class JavaPeer {
    static final BufferedReader IN = new BufferedReader(new java.io.InputStreamReader(System.in, US_ASCII));

    static final int CACHE_LINE = 64;

    /// A receiver that is handed a message in place adds a word of each line here, so that it pays for fetching them.
    long sink;

    /// Runs a number of operations. The server is given the same number.
    abstract void run(long operations);

    /// Takes the arguments of `ofi_peer.c`, with a transport or a peer's name for the provider.
    ///
    /// In the mode `stream`, messages go one way and the last is answered.
    /// In `sleep`, an operation is a nanosecond of waiting.
    public static void main(String[] arguments) throws IOException {
        boolean client = arguments[0].equals("client");
        int size = Integer.parseInt(arguments[3]);
        String mode = arguments[2];
        JavaPeer player = switch (arguments[1]) {
            case "aeron" -> new AeronPeer(client, mode, size);
            case "jucx" -> new JucxPeer(client, mode, size);
            case "nio", "unix" -> new SocketPeer(client, arguments[1].equals("unix"), mode, size);
            case "memcpy" -> new MemcpyPeer(client, size);
            case String name
            when name.startsWith("netty-") ->
                new NettyPeer(client, NettyTransport.named(name.substring("netty-".length())), mode, size);
            case String name
            when name.startsWith("grpc-") ->
                new GrpcPeer(client, NettyTransport.named(name.substring("grpc-".length())), mode, size);
            case String name when mode.equals("tagged") -> new OfiTaggedPeer(client, name, size);
            case String name -> new VerbenaPeer(client, name, mode, size);
        };
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        for (String line = IN.readLine(); line != null; line = IN.readLine()) {
            long operations = Long.parseLong(line);
            long garbage = threads.getCurrentThreadAllocatedBytes();
            long start = System.nanoTime();
            player.run(operations);
            long nanos = System.nanoTime() - start;
            garbage = threads.getCurrentThreadAllocatedBytes() - garbage;
            System.out.println(nanos + " " + garbage);
        }
    }
}
