package dev.verbena.cli;

import static dev.verbena.cli.Cli.assertOneSentence;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.verbena.lab.Child;
import dev.verbena.lab.Gpus;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// `info` and `perf --memory gpu`, with GPUs and without.
class GpuCommandsTest {
    private static List<String> withGpus(Object... arguments) {
        return Cli.command(List.of("-Dverbena.library.cuda=" + Gpus.library(), "-XX:TieredStopAtLevel=1"), arguments);
    }

    private static List<String> withoutGpus(Object... arguments) {
        return Cli.command(List.of("-Dverbena.library.cuda=/absent/libcuda.so.1"), arguments);
    }

    @Test
    @SuppressWarnings("unchecked")
    void infoShowsEachGpusRoutesAndWhyNotTheRest() {
        assumeFalse(Gpus.areReal(), "it needs the stand-in");
        Map<String, Object> info =
                Cli.json(Child.run(withGpus("info", "--json")).successfully());

        assertThat(info).containsEntry("gpus_reason", "null");
        assertThat((List<Map<String, Object>>) info.get("gpus"))
                .map(gpu -> ((List<Map<String, Object>>) gpu.get("routes"))
                        .stream()
                                .filter(route -> route.get("reason").equals("null"))
                                .map(route -> route.get("name"))
                                .filter(name -> !name.equals("peer-memory"))
                                .toList()
                                .toString())
                .containsExactly("[ipc, dmabuf, staged, stream]", "[ipc, staged, stream]", "[ipc, staged]");
        assertThat(Child.run(withGpus("info")).successfully().replaceAll(" +", " "))
                .contains("2: Stand-in 2 at 0000:ec:00.0, 16384 MiB", "peer-memory no: the GPU or its driver has no");
    }

    @Test
    @Tag("slow")
    void perfMovesAGpusMemoryAndNamesTheRoute() {
        try (Child server = Child.start(withGpus("serve", "--port", 0, "--transport", "shm,tcp"))) {
            String address = server.readLine().substring("listening on ".length());

            assertThat(Stream.of("shm", "tcp")
                            .map(transport -> withGpus(
                                    "perf",
                                    address,
                                    "--memory",
                                    "GPU",
                                    "--transport",
                                    transport,
                                    "--size",
                                    "700k",
                                    "--iterations",
                                    5,
                                    "--json"))
                            .flatMap(
                                    command -> Child.run(command).successfully().lines())
                            .map(Cli::json))
                    .map(row -> row.get("op") + " " + row.get("memory") + " " + row.get("route"))
                    .containsExactly("write gpu ipc", "read gpu ipc", "write gpu staged", "read gpu staged");
        }
    }

    @Test
    void anEndWithNoGpuSaysSoInOneSentence() {
        assertThat(Child.run(withoutGpus("info")).successfully()).contains("  none: libcuda could not be loaded");
        assertOneSentence(Child.run(withoutGpus("perf", "--memory", "gpu")), 1, "libcuda could not be loaded");
        assertOneSentence(Cli.run("perf", "--memory", "gpu", "--op", "send"), 2, "--op write or read");
        try (Child server = Child.start(withoutGpus("serve", "--port", 0, "--transport", "tcp"))) {
            String address = server.readLine().substring("listening on ".length());
            assertOneSentence(
                    Child.run(withGpus("perf", address, "--memory", "gpu", "--transport", "tcp")),
                    1,
                    "refused: libcuda could not be loaded");
        }
    }
}
