package dev.verbena.nio.programs;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/// Both ends of a connection in one JVM, which may or may not have the agent.
record Pair(SocketChannel client, SocketChannel server) implements AutoCloseable {
    static final boolean AGENT = System.getProperty("verbena.nio.log") != null;

    private static final int PROBE = 1000;
    private static ServerSocketChannel listener;

    static synchronized Pair open() throws IOException {
        if (listener == null) {
            listener = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        }
        Pair pair = new Pair(SocketChannel.open(listener.getLocalAddress()), listener.accept());
        pair.client.setOption(StandardSocketOptions.TCP_NODELAY, true);
        pair.server.setOption(StandardSocketOptions.TCP_NODELAY, true);
        return pair;
    }

    /// Returns a blocking pair whose bytes have left TCP, if there is an agent.
    static Pair moved() throws IOException {
        return open().warmUp();
    }

    Pair warmUp() throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (AGENT && crossesTcp(client, server) + crossesTcp(server, client) > 0) {
            if (System.nanoTime() > deadline) {
                throw new AssertionError("the connection did not move");
            }
            LockSupport.parkNanos(200_000);
        }
        return this;
    }

    /// Returns how many bytes this thread has given to the kernel.
    static long writtenToKernel() throws IOException {
        return Long.parseLong(
                Files.readAllLines(Path.of("/proc/thread-self/io")).get(1).replace("wchar: ", ""));
    }

    private static int crossesTcp(SocketChannel from, SocketChannel to) throws IOException {
        long before = writtenToKernel();
        from.write(ByteBuffer.allocate(PROBE));
        long written = writtenToKernel() - before;
        for (ByteBuffer in = ByteBuffer.allocate(PROBE); in.hasRemaining(); ) {
            to.read(in);
        }
        // A doorbell takes 4 bytes and a wake-up 8, so an odd count has the last byte for TCP.
        return written >= PROBE || written % 2 == 1 ? 1 : 0;
    }

    @Override
    public void close() throws IOException {
        client.close();
        server.close();
    }
}
