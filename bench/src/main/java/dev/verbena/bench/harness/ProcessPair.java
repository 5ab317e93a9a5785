package dev.verbena.bench.harness;

import dev.verbena.lab.Child;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// A client and a server that speak the protocol in `peer.h`, each on a core of its own.
public final class ProcessPair implements RunningProgram {
    /// Starts each line that is meant for the harness. A JVM's logs and agents write to the standard output too.
    public static final String PREFIX = "> ";

    private final Child server;
    private final Child client;

    /// Starts both ends, and has them connect.
    ///
    /// @param library which of its libraries or transports the program is to use
    public ProcessPair(List<String> program, String library, Workload workload, Options options) {
        this(program, program, library, workload, options);
    }

    /// The same, with another command for each end.
    public ProcessPair(List<String> serving, List<String> calling, String library, Workload workload, Options options) {
        boolean pinned = options.isPinned() && workload.mode() != Mode.BUSY;
        server = start(pinned ? "0" : "0,1", serving, "server", library, workload);
        client = start(pinned ? "1" : "0,1", calling, "client", library, workload);
        client.writeLine(answer(server));
        server.writeLine(answer(client));
    }

    /// Runs a round, and returns once every thread of both ends is asleep again.
    @Override
    public Round run(long operations) {
        server.writeLine(String.valueOf(operations));
        client.writeLine(String.valueOf(operations));
        long[] near = numbers(client);
        long[] far = numbers(server);
        Threads.awaitAsleep(client.pid());
        Threads.awaitAsleep(server.pid());
        return new Round(operations, near[0], near[1] + far[1], near[2] + far[2]);
    }

    public long clientPid() {
        return client.pid();
    }

    /// Lets both ends exit by themselves, so that they remove their shared memory, and shows what else they said.
    @Override
    public void close() {
        try (server;
                client) {
            client.endInput();
            server.endInput();
            show("client", client.finish());
            show("server", server.finish());
        }
    }

    private static void show(String role, Child.Result result) {
        Stream.concat(result.out().lines(), result.err().lines())
                .filter(line -> !line.startsWith(PREFIX))
                .forEach(line -> System.err.println(role + ": " + line));
    }

    private long[] numbers(Child end) {
        return Stream.of(answer(end).split(" ", -1)).mapToLong(Long::parseLong).toArray();
    }

    private String answer(Child end) {
        try {
            String line;
            do {
                line = end.readLine();
            } while (!line.startsWith(PREFIX));
            return line.substring(PREFIX.length());
        } catch (AssertionError silence) {
            // The other end would spin for ever, and may have said what went wrong.
            server.kill();
            client.kill();
            throw new IllegalStateException("server: " + server.errors() + "\nclient: " + client.errors(), silence);
        }
    }

    private static Child start(String cores, List<String> program, String role, String library, Workload workload) {
        List<String> command = new ArrayList<>(List.of("taskset", "-c", cores));
        command.addAll(program);
        command.addAll(List.of(role, library, workload.mode().word(), String.valueOf(workload.size())));
        return Child.start(command);
    }
}
