package dev.verbena.bench.peers;

import dev.verbena.bench.harness.RunningProgram;
import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Network;
import java.util.List;
import java.util.stream.Stream;

/// UCX in C. Its own tool times one round and exits, so each round starts it again.
final class UcxPerftest implements RunningProgram {
    static final List<String> ENVIRONMENT =
            List.of("env", "UCX_TLS=sm,self", "UCX_ERROR_SIGNALS=", "UCX_WARN_UNUSED_ENV_VARS=n");

    private static final int PORT = 13_337;

    /// The tool listens on every address.
    private final Network network = new Network();

    private final String test;
    private final int size;

    UcxPerftest(String mode, int size) {
        this.size = size;
        test = switch (mode) {
            case "send" -> "tag_lat";
            case "stream" -> "tag_bw";
            case "read" -> "ucp_get";
            default -> "ucp_put_bw";
        };
    }

    @Override
    public Round run(long operations) {
        try (Child server = Child.start(command("-c 0"))) {
            network.awaitListener(PORT, server);
            String options =
                    "127.0.0.1 -c 1 -f -v -t %s -s %d -n %d -w %d".formatted(test, size, operations, operations / 2);
            String[] result = Child.run(command(options))
                    .successfully()
                    .lines()
                    .toList()
                    .getLast()
                    .split(",", -1);
            server.finish();
            // The last column is messages a second, and a round trip is two.
            double seconds = (test.equals("tag_lat") ? 2 : 1) / Double.parseDouble(result[result.length - 1]);
            return new Round(operations, Math.round(1e9 * seconds * (double) operations), 0);
        }
    }

    @Override
    public void close() {
        network.close();
    }

    private List<String> command(String options) {
        String program = Lab.ucx().resolve("bin/ucx_perftest").toString();
        return network.inside(
                Stream.of(ENVIRONMENT, List.of(program), List.of((options + " -p " + PORT).split(" ", -1)))
                        .flatMap(List::stream)
                        .toList());
    }
}
