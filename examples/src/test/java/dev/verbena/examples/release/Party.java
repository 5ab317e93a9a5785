package dev.verbena.examples.release;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.netty.VerbenaSocketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.stream.Stream;

/// One end of connections between two builds. It runs on either, so this package uses only the release's API.
///
/// It prints where its libraries came from, and then obeys lines on its standard input:
///
/// - `serve TRANSPORTS DEVICE` prints a port, serves one [Caller], and prints the [Outcome].
/// - `call TRANSPORTS DEVICE PORT` is that caller, and prints the [Outcome].
/// - `serve-netty TRANSPORT` and `call-netty TRANSPORT PORT` do the same with [NettyEcho].
final class Party {
    static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    private Party() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println(Stream.of(Fabric.class, VerbenaSocketChannel.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .map(location -> Path.of(location.getPath()))
                .toList());
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            String[] words = line.split(" ", -1);
            System.out.println(
                    switch (words[0]) {
                        case "serve" -> serve(words[1], words[2]);
                        case "call" -> call(words[1], words[2], address(words[3]));
                        case "serve-netty" -> NettyEcho.serve(words[1]);
                        case "call-netty" -> NettyEcho.call(words[1], address(words[2]));
                        default -> throw new AssertionError("unknown request: " + line);
                    });
        }
    }

    private static InetSocketAddress address(String port) {
        return new InetSocketAddress(LOOPBACK, Integer.parseInt(port));
    }

    private static Fabric open(String transports, String device) {
        Fabric.Builder options = Fabric.builder().transports(transports);
        return (device.isEmpty() ? options : options.device(device)).open();
    }

    private static String serve(String transports, String device) {
        try (Fabric fabric = open(transports, device);
                Worker worker = fabric.newWorker()) {
            Server server = new Server(fabric);
            System.out.println(worker.listen(address("0"), request -> worker.accept(request, server))
                    .address()
                    .getPort());
            return server.await(worker);
        }
    }

    private static String call(String transports, String device, InetSocketAddress address) {
        try (Fabric fabric = open(transports, device);
                Worker worker = fabric.newWorker()) {
            Caller caller = new Caller(worker, address);
            caller.converse();
            return caller.await(worker);
        }
    }
}
