package dev.verbena.lab;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/// A network namespace with only loopback, for programs that listen everywhere and for dropping packets.
public final class Network implements AutoCloseable {
    /// The addresses of a namespace and of its [#neighbor], on the link between them.
    public static final String NEAR = "192.0.2.1";

    public static final String FAR = "192.0.2.2";

    private static final List<String> HOLD = List.of("sh", "-c", "ip link set lo up && echo ready && exec cat");

    private final Child holder;

    public Network() {
        this(List.of("unshare", "-rn"));
    }

    private Network(List<String> unshare) {
        holder = Child.start(Stream.concat(unshare.stream(), HOLD.stream()).toList());
        holder.readLine();
    }

    /// Makes a second namespace, joined to this one by a virtual cable.
    public Network neighbor() {
        Network far = new Network(inside(List.of("unshare", "-n")));
        String setUp = "ip address add $0/24 dev cable && ip link set cable up";
        Child.run(inside(List.of(
                        "sh",
                        "-c",
                        "ip link add cable type veth peer cable netns $1 && " + setUp,
                        NEAR,
                        String.valueOf(far.holder.pid()))))
                .successfully();
        Child.run(far.inside(List.of("sh", "-c", setUp, FAR))).successfully();
        return far;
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

    /// Returns the bytes of all the packets that have arrived in the namespace.
    public long bytesReceived() {
        try (Stream<String> lines = Files.lines(Path.of("/proc/" + holder.pid() + "/net/dev"))) {
            return lines.filter(line -> line.contains(":"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll(".*: *(\\d+).*", "$1")))
                    .sum();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /// Drops a share of the packets that arrive in the calling process's namespace, which must be one of these.
    public static void drop(int percent) {
        String links = Child.run(List.of("ip", "-o", "link")).successfully();
        if (!links.lines().allMatch(line -> line.matches("\\d+: (lo:|cable@).*|.*state DOWN.*"))) {
            throw new IllegalStateException("this namespace has other interfaces, so it is not a test's own");
        }
        String rule = percent == 100 ? "drop" : "numgen random mod 100 < " + percent + " drop";
        String table = "table inet lab { chain in { type filter hook input priority 0; " + rule + "; }; }";
        Child.run(List.of("nft", "flush ruleset; " + (percent == 0 ? "" : table)))
                .successfully();
    }

    /// Returns a command that runs another inside the namespace.
    public List<String> inside(List<String> command) {
        return Stream.concat(
                        Stream.of("nsenter", "-t", String.valueOf(holder.pid()), "-U", "-n", "--preserve-credentials"),
                        command.stream())
                .toList();
    }

    /// Returns the start of a command that enters this namespace from its neighbor, which has the same users.
    public List<String> fromItsNeighbor() {
        return List.of("nsenter", "-t", String.valueOf(holder.pid()), "-n");
    }

    @Override
    public void close() {
        holder.close();
    }
}
