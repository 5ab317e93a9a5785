package dev.verbena.examples.pingpong;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.ofi.EndpointType;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/// A peer for libfabric's own `fi_pingpong -c`, as client or as server, on the `ofi` API.
///
/// It takes that program's options `-p`, `-e`, `-m`, `-S`, `-I`, `-B` and `-P`, and both sides must be
/// given the same ones. With a host it is the client. As the server it listens at `-s`, or on loopback.
public final class FiPingPong {
    private static final List<Integer> DEFAULT_SIZES = List.of(64, 256, 1 << 10, 4 << 10, 64 << 10, 1 << 20);
    private static final byte[] ALPHABET =
            "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ".getBytes(US_ASCII);
    private static final byte[] FIN = "fin\0".getBytes(US_ASCII);

    private final Control control;
    private final Channel channel;
    private int sent;
    private int received;

    private FiPingPong(Control control, Channel channel) {
        this.control = control;
        this.channel = channel;
    }

    public static void main(String[] args) throws IOException {
        Map<String, String> options = new HashMap<>();
        for (int i = 0; i < args.length; i++) {
            boolean hasValue = args[i].startsWith("-") && !args[i].equals("-c") && i + 1 < args.length;
            options.put(args[i].startsWith("-") ? args[i] : "host", hasValue ? args[++i] : args[i]);
        }
        String size = options.get("-S");
        List<Integer> sizes = size == null ? DEFAULT_SIZES : List.of(Integer.parseInt(size));
        int iterations = Integer.parseInt(options.getOrDefault("-I", "10"));
        String host = options.get("host");
        int port = Integer.parseInt(options.getOrDefault(host == null ? "-B" : "-P", "47592"));
        try (Control control = host == null
                        ? Control.accept(options.getOrDefault("-s", "127.0.0.1"), port)
                        : Control.connect(host, port);
                Channel channel = new Channel(
                        control,
                        options.getOrDefault("-p", "tcp"),
                        EndpointType.valueOf(options.getOrDefault("-e", "rdm").toUpperCase(Locale.ROOT)),
                        "tagged".equals(options.get("-m")),
                        Math.max(FIN.length, Collections.max(sizes)))) {
            FiPingPong game = new FiPingPong(control, channel);
            for (int bytes : sizes) {
                game.play(bytes, iterations);
            }
            channel.send(FIN);
            check(FIN, channel.receive());
        }
    }

    private void play(int size, int iterations) throws IOException {
        control.exchange("q\0", "a\0");
        for (int i = 0; i < iterations; i++) {
            if (control.isClient()) {
                channel.send(message(sent++, size));
            }
            check(message(received++, size), channel.receive());
            if (!control.isClient()) {
                channel.send(message(sent++, size));
            }
        }
        control.exchange(String.format("%-10d", iterations).replace(' ', '\0'), "cnt ok\0");
        System.out.println(iterations + " round trips of " + size + " bytes, all checked");
    }

    /// Returns what `-c` expects of a side's numbered message.
    private static byte[] message(int number, int size) {
        byte[] bytes = new byte[size];
        for (int i = 0; i < size; i++) {
            bytes[i] = ALPHABET[(int) ((7L * number + i) % ALPHABET.length)];
        }
        return bytes;
    }

    private static void check(byte[] expected, byte[] actual) throws IOException {
        if (!Arrays.equals(expected, actual)) {
            throw new IOException("a message is not as expected; give both sides -c and the same options");
        }
    }
}
