package dev.verbena.examples.release;

import dev.verbena.lab.Child;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/// Runs the examples on its class path, servers beside their clients, since a JVM for each would be slow.
///
/// It calls them by name, so that today's examples may change. Its ports are fixed, so it needs a namespace.
final class ReleasedExamples {
    private ReleasedExamples() {}

    public static void main(String[] arguments) throws Exception {
        System.out.println(Class.forName("dev.verbena.examples.Hello")
                .getProtectionDomain()
                .getCodeSource()
                .getLocation());
        run("Hello");

        var _ = serve(7001, "kv.KvServer 127.0.0.1 7001 2");
        run("kv.KvClient 127.0.0.1 7001 colour violet");
        run("kv.KvClient 127.0.0.1 7001 colour");

        var _ = serve(7002, "grpc.EchoServer 127.0.0.1 7002");
        run("grpc.EchoClient 127.0.0.1 7002");

        play(47592, "pingpong.FiPingPong -p tcp -e msg -S 4096");
        play(7003, "verbs.IbvPingPong -p 7003 -g 3 -n 100");
        play(7004, "verbs.IbvPingPong -X -p 7004 -g 3 -n 200");

        run("mlx5.DnsFilter mlx5_0 0");
        // The first two servers never end.
        System.exit(0);
    }

    private static void play(int port, String command) throws InterruptedException {
        CompletableFuture<Void> server = serve(port, command);
        run(command + " 127.0.0.1");
        server.join();
    }

    private static CompletableFuture<Void> serve(int port, String command) throws InterruptedException {
        var server = CompletableFuture.runAsync(
                () -> run(command), Thread.ofPlatform().daemon()::start);
        while (Child.run(List.of("ss", "-Hltn", "sport = :" + port))
                .successfully()
                .isEmpty()) {
            if (server.isDone()) {
                server.join();
                throw new AssertionError("it ended before it listened: " + command);
            }
            Thread.sleep(20);
        }
        return server;
    }

    private static void run(String command) {
        List<String> words = List.of(command.split(" ", -1));
        try {
            Method main =
                    Class.forName("dev.verbena.examples." + words.getFirst()).getMethod("main", String[].class);
            main.setAccessible(true);
            main.invoke(null, (Object) words.stream().skip(1).toArray(String[]::new));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(command, e);
        }
    }
}
