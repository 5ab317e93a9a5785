package dev.verbena.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;

/// One end of a measured pair in Java. It speaks the protocol that `ofi_peer.c` describes.
abstract class Player {
    static final BufferedReader IN = new BufferedReader(new java.io.InputStreamReader(System.in, US_ASCII));

    /// Runs a number of operations. The server is given the same number.
    abstract void run(long operations);

    /// Takes the arguments of `ofi_peer.c`.
    public static void main(String[] arguments) throws IOException {
        boolean client = arguments[0].equals("client");
        int size = Integer.parseInt(arguments[3]);
        Player player = arguments[2].equals("tagged")
                ? new TaggedPlayer(client, arguments[1], size)
                : new TransportPlayer(client, "ofi:" + arguments[1], arguments[2], size);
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
