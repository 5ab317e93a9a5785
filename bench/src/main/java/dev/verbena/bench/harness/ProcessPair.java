package dev.verbena.bench.harness;

import dev.verbena.lab.Child;
import java.util.List;
import java.util.stream.Stream;

/// A client and a server, each on a core of its own. Between rounds both block, and use no processor time.
public final class ProcessPair implements RunningProgram {
    private final Child server;
    private final Child client;

    /// Starts both ends of a program that takes the arguments of `ofi_peer.c`.
    public ProcessPair(List<String> program, String... arguments) {
        server = start(0, program, "server", arguments);
        client = start(1, program, "client", arguments);
        client.writeLine(server.readLine());
        server.writeLine(client.readLine());
    }

    @Override
    public Round run(long operations) {
        server.writeLine(String.valueOf(operations));
        client.writeLine(String.valueOf(operations));
        String[] result = client.readLine().split(" ", -1);
        long serverGarbage = Long.parseLong(server.readLine().split(" ", -1)[1]);
        return new Round(operations, Long.parseLong(result[0]), Long.parseLong(result[1]) + serverGarbage);
    }

    public long clientPid() {
        return client.pid();
    }

    /// Lets both ends exit by themselves, so that they remove their shared memory.
    @Override
    public void close() {
        try (server;
                client) {
            client.endInput();
            server.endInput();
            client.finish();
            server.finish();
        }
    }

    private static Child start(int core, List<String> program, String role, String... arguments) {
        return Child.start(
                Stream.of(List.of("taskset", "-c", String.valueOf(core)), program, List.of(role), List.of(arguments))
                        .flatMap(List::stream)
                        .toList());
    }
}
