package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.verbena.examples.verbs.IbvPingPong;
import dev.verbena.examples.verbs.RPing;
import dev.verbena.lab.Child;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// The examples against rdma-core's programs. Starting a JVM in the guest is slow, so they run in this one.
class CPeersOnRxe {
    private interface Program {
        void main(String[] arguments) throws Exception;
    }

    static final String RELEASED_EXAMPLES = "verbena.lab.releasedExamples";

    private static final AtomicInteger PORT = new AtomicInteger(20_000);

    /// Runs both sides, each of which fails unless all of its rounds were right. Returns the C side's output.
    private static String play(Program java, String javaWords, String cWords, boolean javaServes, String listeners)
            throws InterruptedException {
        String port = " -p " + PORT.incrementAndGet();
        Supplier<CompletableFuture<Void>> javaSide = () -> CompletableFuture.runAsync(
                () -> assertThatCode(() -> java.main((javaWords + port).split(" ", -1)))
                        .doesNotThrowAnyException(),
                Thread.ofPlatform().daemon()::start);
        List<String> command = List.of((cWords + port).split(" ", -1));
        CompletableFuture<Void> early = javaServes ? javaSide.get() : new CompletableFuture<>();
        try (Child server = javaServes ? null : Child.start(command)) {
            while (!early.isDone()
                    && !Child.run(List.of(listeners.split(" ", -1)))
                            .successfully()
                            .matches("(?s).*LISTEN[^\n]*:" + PORT + "\\b.*")) {
                Thread.sleep(50);
            }
            if (javaServes) {
                Child.Result client = Child.run(command);
                early.join();
                return client.successfully();
            }
            javaSide.get().join();
            return server.finish().successfully();
        }
    }

    @ParameterizedTest
    @CsvSource({"true, ''", "false, ''", "true, ' -q'", "false, ' -q'"})
    void rping(boolean javaServes, String ownPair) throws InterruptedException {
        pingWith(RPing::main, javaServes, ownPair);
    }

    private static void pingWith(Program java, boolean javaServes, String ownPair) throws InterruptedException {
        String shared = " -V -a 192.0.2.1 -C 20 -S 3000" + ownPair;
        String output = play(
                java,
                (javaServes ? "-s" : "-c") + shared,
                "rping -v " + (javaServes ? "-c" : "-s") + shared,
                javaServes,
                "rdma resource show cm_id");
        assertThat(output.lines().filter(line -> line.contains("ping data: "))).hasSize(20);
    }

    @Test
    @EnabledIfSystemProperty(named = RELEASED_EXAMPLES, matches = ".+")
    void theReleasesCompiledRpingRunsOnTodaysLibraries() throws Exception {
        URL jar = Path.of(System.getProperty(RELEASED_EXAMPLES)).toUri().toURL();
        try (var loader = new URLClassLoader(new URL[] {jar}, RPing.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                return name.startsWith("dev.verbena.examples.") ? findClass(name) : super.loadClass(name, resolve);
            }
        }) {
            Method main = loader.loadClass(RPing.class.getName()).getMethod("main", String[].class);
            for (boolean javaServes : new boolean[] {true, false}) {
                pingWith(arguments -> main.invoke(null, (Object) arguments), javaServes, "");
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"rc, true", "rc, false", "uc, true", "uc, false", "ud, true", "ud, false"})
    void pingpong(String type, boolean javaServes) throws InterruptedException {
        String shared = " -g 1 -n 100 -s 1000";
        String output = play(
                IbvPingPong::main,
                "-t " + type + shared + (javaServes ? "" : " 127.0.0.1"),
                "ibv_" + type + "_pingpong" + shared + (javaServes ? " 127.0.0.1" : ""),
                javaServes,
                "ss -ltn");
        assertThat(output).contains("200000 bytes in", "100 iters in");
    }
}
