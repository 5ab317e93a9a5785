package dev.verbena.bench.peers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.bench.harness.Mode;
import dev.verbena.bench.harness.ProcessPair;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.Locale;

/// One end of a measured pair in Java. It takes the arguments, and speaks the protocol, that `peer.h` describes.
abstract class JavaPeer {
    static final BufferedReader IN = new BufferedReader(new InputStreamReader(System.in, US_ASCII));

    static final int CACHE_LINE = 64;

    /// How many messages a sender hands over at once in [Mode#BATCH].
    static final int BATCH = Integer.getInteger("batch", 64);

    /// A receiver that is handed a message in place adds a word of each line here, so that it pays for fetching
    /// them.
    long sink;

    /// The nanoseconds of this round that do not count.
    long untimedNanos;

    /// Runs a number of operations. The server is given the same number.
    abstract void run(long operations);

    /// Returns whether `run` returns at once and an event loop does the work, whenever the client asks.
    boolean isPassive() {
        return false;
    }

    /// Writes a line for the harness.
    static void tell(Object line) {
        System.out.println(ProcessPair.PREFIX.concat(String.valueOf(line)));
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        MixedTransports.useIfAsked();
        JavaPeer peer = open(
                arguments[0].equals("client"),
                arguments[1],
                Mode.valueOf(arguments[2].toUpperCase(Locale.ROOT)),
                Integer.parseInt(arguments[3]));
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long allocated = threads.getTotalThreadAllocatedBytes();
        for (String line = IN.readLine(); line != null; line = IN.readLine()) {
            long operations = Long.parseLong(line);
            // A passive end can only report the garbage of the round before, which was as long.
            long before = peer.isPassive() ? allocated : threads.getTotalThreadAllocatedBytes();
            peer.untimedNanos = 0;
            long start = System.nanoTime();
            peer.run(operations);
            long nanos = System.nanoTime() - start - peer.untimedNanos;
            allocated = threads.getTotalThreadAllocatedBytes();
            tell(nanos + " " + (allocated - before) + " " + compiler.getTotalCompilationTime());
        }
    }

    /// Takes a library's name, which for some is followed by a colon and a transport or an API.
    private static JavaPeer open(boolean client, String library, Mode mode, int size)
            throws IOException, InterruptedException {
        String[] parts = library.split(":", 2);
        String variant = parts[parts.length - 1];
        return switch (parts[0]) {
            case "verbena", "gpu" -> new VerbenaPeer(client, variant, mode, size, parts[0].equals("gpu"));
            case "pinned" -> new GpuCopyPeer(client, mode, size);
            case "stream" -> new GpuStreamPeer(client, size);
            case "blocking" ->
                mode == Mode.BUSY
                        ? CallersPeer.onVerbena(client, variant, size)
                        : new BlockingPeer(client, variant, mode, size);
            case "socket" -> new BlockingSocketPeer(client, mode, size);
            case "selector" -> new SelectorPeer(client, variant.equals("connections"), mode, size);
            case "tagged" -> new OfiTaggedPeer(client, variant, size);
            case "aeron" -> AeronPeer.open(client, variant, mode, size);
            case "jucx" -> new JucxPeer(client, mode, size);
            case "nio", "unix" -> new SocketPeer(client, library.equals("unix"), mode, size);
            case "memcpy" -> new MemcpyPeer(client, size);
            case "netty" ->
                mode == Mode.BUSY
                        ? new NettyBusyPeer(client, variant, size)
                        : new NettyPeer(client, NettyTransport.named(variant, 1), mode, size);
            case "grpc" -> {
                GrpcPeer peer = new GrpcPeer(client, NettyTransport.named(variant, 1), mode, size);
                yield mode == Mode.BUSY ? CallersPeer.onGrpc(client, peer) : peer;
            }
            default -> throw new IllegalArgumentException("there is no library named " + library);
        };
    }
}
