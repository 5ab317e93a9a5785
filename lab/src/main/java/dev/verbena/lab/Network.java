package dev.verbena.lab;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/// A network namespace with only loopback, for programs that listen everywhere and for dropping packets.
public final class Network implements AutoCloseable {
    private final Child holder =
            Child.start(List.of("unshare", "-rn", "sh", "-c", "ip link set lo up && echo ready && exec cat"));

    public Network() {
        holder.readLine();
    }

    /// Waits until a process in the namespace listens on a TCP port.
    public void awaitListener(int port, Child server) {
        while (!Child.run(inside(List.of("ss", "-Hltn", "sport = :" + port)))
                .successfully()
                .contains("LISTEN")) {
            if (!server.isAlive()) {
                throw new AssertionError("it ended before it listened: " + server);
            }
            LockSupport.parkNanos(20_000_000);
        }
    }

    /// Drops every packet in the calling process's namespace, which must be one of these.
    public static void dropEverything() throws IOException {
        if (Files.readString(Path.of("/proc/net/route")).lines().count() > 1) {
            throw new IllegalStateException("this namespace has routes, so it is not a test's own");
        }
        Child.run(List.of("nft", "table inet lab { chain in { type filter hook input priority 0; policy drop; }; }"))
                .successfully();
    }

    /// Returns a command that runs another inside the namespace.
    public List<String> inside(List<String> command) {
        return Stream.concat(
                        Stream.of("nsenter", "-t", String.valueOf(holder.pid()), "-U", "-n", "--preserve-credentials"),
                        command.stream())
                .toList();
    }

    @Override
    public void close() {
        holder.close();
    }
}
