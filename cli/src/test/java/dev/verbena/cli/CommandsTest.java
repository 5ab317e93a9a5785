package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// `info`, `perf`, the launcher, and bad input.
class CommandsTest {
    private static final List<String> NO_LIBFABRIC = List.of("-Dverbena.library.fabric=/absent/libfabric.so.1");

    @SuppressWarnings("unchecked")
    private static Map<Object, Map<String, Object>> transports(Child.Result info) {
        return ((List<Map<String, Object>>) Cli.json(info.successfully()).get("transports"))
                .stream().collect(Collectors.toMap(transport -> transport.get("name"), transport -> transport));
    }

    @Test
    void infoSaysWhatWorksAndWhyTheRestDoesNot() {
        var transports = transports(Cli.run("info", "--json"));
        Stream.of("shm", "tcp", "ofi:tcp", "ofi:shm")
                .forEach(name -> assertThat(transports.get(name))
                        .containsEntry("available", "true")
                        .containsEntry("reason", "null"));
        assertThat(transports.get("ofi:cxi"))
                .containsEntry("available", "false")
                .extractingByKey("reason")
                .asString()
                .contains("adapter");
        assertThat(transports).containsKey("verbs");
        assertThat(Cli.run("info").successfully())
                .contains("libfabric.so.1", "tcp MSG on lo", "used when named", "ofi:cxi:");
    }

    @Test
    void withNoNativeLibraryInfoExplainsAndPerfStillWorks() {
        assertThat(transports(Child.run(Cli.command(NO_LIBFABRIC, "info", "--json")))
                        .get("ofi:tcp")
                        .get("reason"))
                .asString()
                .contains("/absent/libfabric.so.1");
        assertThat(Child.run(Cli.command(NO_LIBFABRIC, "perf", "--size", "8", "--iterations", 100))
                        .successfully()
                        .lines()
                        .skip(1))
                .map(line -> line.substring(0, 4))
                .containsExactly("shm ", "shm ", "shm ", "tcp ", "tcp ", "tcp ");
        assertOneSentence(
                Child.run(Cli.command(NO_LIBFABRIC, "perf", "--transport", "ofi:tcp")),
                1,
                "libfabric could not be loaded");
    }

    @Test
    @Tag("slow")
    void perfMeasuresEveryUsableTransport() {
        List<Object> usable = transports(Cli.run("info", "--json")).values().stream()
                .filter(transport -> transport.get("available").equals("true"))
                .map(transport -> transport.get("name"))
                .toList();
        Child.Result result = Cli.run("perf", "--json");
        assertThat(result.err()).isEmpty();
        List<Map<String, Object>> rows =
                result.successfully().lines().map(Cli::json).toList();
        assertThat(rows)
                .hasSize(8 * usable.size())
                .extracting(row -> row.get("transport"))
                .hasSameElementsAs(usable);
        assertThat(rows).allSatisfy(row -> {
            assertThat(row.keySet())
                    .containsExactly(
                            "transport",
                            "op",
                            "size",
                            "p50_ns",
                            "p99_ns",
                            "bytes_per_s",
                            "allocated_bytes_per_op",
                            "memory",
                            "route",
                            "p999_ns",
                            "messages_per_s",
                            "depth",
                            "connections",
                            "threads",
                            "bidirectional");
            assertThat(Long.parseLong((String) row.get("p50_ns")))
                    .isBetween(1L, Long.parseLong((String) row.get("p99_ns")));
        });
    }

    @Test
    void perfReachesAServerOverIpv6OnTheTransportThatItNames() {
        try (Cli.Server server = Cli.serve("--bind", "::1", "--transport", "tcp,ofi:tcp")) {
            assertThat(server.address()).startsWith("[::1]:");
            String rows = Cli.run(
                            "perf",
                            server.address(),
                            "--transport",
                            "OFI:SHM,Ofi:Tcp",
                            "--op",
                            "READ",
                            "--size",
                            "3,64KiB",
                            "--iterations",
                            50,
                            "--json")
                    .successfully();
            assertThat(rows.lines()
                            .map(Cli::json)
                            .map(row -> row.get("transport") + " " + row.get("op") + " " + row.get("size")))
                    .containsExactly("ofi:tcp read 3", "ofi:tcp read 65536");
            // Setting up in the timed round would show in both rows. The JVM's own linking can show in one.
            assertThat(rows.lines().map(Cli::json))
                    .map(row -> Double.valueOf((String) row.get("allocated_bytes_per_op")))
                    .contains(0.0);
            assertOneSentence(
                    Cli.run("perf", server.address(), "--transport", "ofi:shm"),
                    1,
                    "ofi:shm (on the server, it is not allowed");
            assertOneSentence(
                    Cli.run("copy", Lab.root().resolve("pom.xml"), server.address()), 1, "start it with --dir");
            assertOneSentence(
                    Cli.run("serve", "--bind", "::1", "--port", server.address().substring(6)), 1, "already in use");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    @Tag("slow")
    void perfGoesBothWaysOnManyConnectionsAndThreads(String transport) {
        String options = "--op send,write,read,fetch-add,COMPARE-SWAP --size 64k,256k --sweep --depth 3"
                + " --connections 5 --threads 2 --bidirectional --duration 0.02 --json --transport " + transport;
        Child.Result result = Cli.run((Object[]) ("perf " + options).split(" ", -1));
        assertThat(result.err()).isEmpty();
        assertThat(result.successfully().lines().map(Cli::json))
                .allSatisfy(row -> {
                    assertThat(row).containsEntry("depth", "3").containsEntry("connections", "5");
                    assertThat(Long.parseLong((String) row.get("messages_per_s")))
                            .isPositive();
                })
                .extracting(row -> row.get("op") + " " + row.get("size"))
                .hasSize(11)
                .contains("send 131072", "read 262144", "fetch-add 8", "compare-swap 8");
    }

    @Test
    void perfAndCopyTryEachAddressOfAName(@TempDir Path folder) throws IOException {
        Path hosts = Files.writeString(folder.resolve("hosts"), "127.0.0.2 two.test\n127.0.0.1 two.test\n");
        List<String> names = List.of("-Djdk.net.hosts.file=" + hosts);
        try (Cli.Server server =
                Cli.serve("--dir", Files.createDirectory(folder.resolve("out")), "--transport", "tcp")) {
            String address = server.address().replace("127.0.0.1", "two.test");
            assertThat(Child.run(Cli.command(names, "copy", hosts, address)).successfully())
                    .startsWith("copied 1");
            assertThat(Child.run(Cli.command(names, "perf", address, "--op", "read", "--size", 8, "--iterations", 1))
                            .successfully())
                    .contains("read");
        }
    }

    @Test
    void perfSendsLargeMessages() {
        String rows = Cli.run(
                        "perf", "--transport", "shm", "--op", "send", "--size", "100k,16M", "--iterations", 3, "--json")
                .successfully();
        assertThat(rows.lines().map(Cli::json))
                .extracting(row -> row.get("size"))
                .containsExactly("102400", "16777216");
    }

    @Test
    void infoShowsEachSettingWithItsSourceAndNeverTheSecret() {
        Function<String, Child.Result> info = trafficClass -> Child.run(Stream.concat(
                        Stream.of(
                                "env",
                                "VERBENA_SECRET=correct horse battery staple",
                                "VERBENA_MTU=1024",
                                "VERBENA_RETRYS=1",
                                "VERBENA_TRAFFIC_CLASS=" + trafficClass),
                        Cli.command(List.of("-Dverbena.mtu=2048"), "info", "--device", "mlx5_0:1").stream())
                .toList());
        Child.Result shown = info.apply(" 106\r");
        assertThat(shown.out().replaceAll(" +", " "))
                .contains(
                        "traffic.class 106 VERBENA_TRAFFIC_CLASS",
                        "mtu 2048 -Dverbena.mtu",
                        "device mlx5_0:1 --device",
                        "retries 7 default",
                        "secret (hidden) VERBENA_SECRET")
                .doesNotContain("horse");
        assertThat(shown.err())
                .isEqualTo("verbena: 'VERBENA_RETRYS' is not a setting of Verbena; did you mean VERBENA_RETRIES?");
        Child.Result refused = info.apply("gold");
        assertThat(refused.status()).isEqualTo(2);
        assertThat(refused.err())
                .contains("VERBENA_TRAFFIC_CLASS cannot be 'gold'; give auto, or a number from 0 to 255");
    }

    @Test
    @Tag("slow")
    void labRunsACommandOnTheModelAndGivesItsStatus() {
        Child.Result result = Cli.run("lab", "--devices", 2, "sh", "-c", "ibv_devices; exit 3");
        assertThat(result.out()).contains("mlx5_0", "mlx5_1");
        assertThat(result.status()).isEqualTo(3);
        assertOneSentence(Cli.run("lab", "--devices", 5, "true"), 2, "1, 2, 3 or 8");
    }

    @Test
    void wrongUsageIsStatusTwo() {
        assertOneSentence(Cli.run(), 2, "verbena --help");
        assertOneSentence(Cli.run("perf", "--transport", "pigeon"), 2, "no transport named 'pigeon'", "ofi:PROVIDER");
        assertOneSentence(Cli.run("perf", "--op", "send", "--size", "257M"), 2, "at most 256 MiB");
        assertOneSentence(
                Cli.run("copy", "--device", "mlx5_0:0", "a", "localhost:1"), 2, "device cannot be 'mlx5_0:0'");
        assertOneSentence(Cli.run("perf", "--size", "big"), 2, "64KiB");
        assertOneSentence(Cli.run("copy", "x", "nowhere"), 2, "HOST:PORT");
        assertOneSentence(Cli.run("copy", "x", "localhost:1", "--timeout", "0"), 2, "positive");
        assertOneSentence(Cli.run("serve", "--port", "70000"), 2, "65535");
    }

    @Test
    void aFailureIsStatusOne(@TempDir Path folder) throws IOException {
        // With a hosts file of its own, the JVM asks no name server.
        List<String> offline = List.of("-Djdk.net.hosts.file=" + Files.writeString(folder.resolve("hosts"), ""));
        assertOneSentence(Child.run(Cli.command(offline, "perf", "nowhere.invalid:7471")), 1, "the host is unknown");
        assertOneSentence(Cli.run("perf", "127.0.0.1:" + Lab.freePort()), 1, "Connection refused");
        assertOneSentence(Cli.run("copy", folder.resolve("absent"), "127.0.0.1:1"), 1, "absent: there is no such file");
        assertOneSentence(Cli.run("serve", "--dir", folder.resolve("absent")), 1, "absent: there is no such file");
        assertOneSentence(Cli.run("perf", "--transport", "ofi:absent"), 1, "no provider 'absent'");
    }

    @Test
    void theLauncherFindsAJdkOrSaysHowToGetOne(@TempDir Path empty) {
        String launcher = Lab.root().resolve("verbena").toString();
        assertThat(Child.run(List.of(
                                "env",
                                "JAVA_HOME=" + empty,
                                "VERBENA_JDK_FOLDER="
                                        + Path.of(System.getProperty("java.home"))
                                                .getParent(),
                                launcher,
                                "--version"))
                        .successfully())
                .matches("verbena \\d.*");
        String script =
                "cp $(type -P bash dirname readlink sed) $0 && PATH=$0 HOME=$0 JAVA_HOME= VERBENA_JDK_FOLDER=$0 exec $1 info";
        assertOneSentence(
                Child.run(List.of("bash", "-c", script, empty.toString(), launcher)), 1, "no JDK 25", "JAVA_HOME");
    }
}
