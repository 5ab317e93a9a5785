package dev.verbena.ofi.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Network;
import dev.verbena.ofi.transport.Node.End;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// `ofi:tcp` on named interfaces, in a network namespace that has two cables to itself.
@Tag("slow")
class RailsTest {
    private static final int SIZE = 64 << 20;

    /// Writes 64 MiB and checks that it has all arrived. The action runs once the copy has begun.
    static void copy(End end, Node client, Node server, Runnable meanwhile) {
        try (Region source = client.fabric.allocate(SIZE);
                Region target = server.fabric.allocate(SIZE)) {
            for (long at = 0; at < SIZE; at += 4096) {
                source.segment().set(JAVA_LONG, at, at + 1);
            }
            RemoteRegion remote = Node.open(end, target.share(Access.READ_WRITE), client, server);
            int before = end.completed;
            assertThat(end.endpoint.write(source, 0, remote, 0, SIZE, 0)).isTrue();
            Node.until(() -> target.segment().get(JAVA_LONG, SIZE / 8) != 0, client, server);
            meanwhile.run();
            Node.until(() -> end.completed > before, client, server);
            assertThat(end.failures).isEmpty();
            assertThat(target.segment().mismatch(source.segment())).isEqualTo(-1);
        }
    }

    static void assertEvenlySplit(End end) {
        assertThat(end.endpoint.counters().rails())
                .hasSize(2)
                .allSatisfy(rail -> assertThat(100.0 * rail.bytes() / SIZE).isBetween(45.0, 55.0));
    }

    private static void sh(String script) {
        Child.run(List.of("sh", "-ec", script)).successfully();
    }

    private static Node on(String devices) {
        return new Node(Fabric.builder().transports("ofi:tcp").device(devices));
    }

    /// Prints a line for each thing that it has shown.
    static final class Cables {
        public static void main(String[] arguments) {
            sh("""
                ip link add a0 type veth peer a1; ip address add 192.0.2.1/24 dev a0; ip address add 192.0.2.2/24 dev a1
                ip link add b0 type veth peer b1; ip address add 198.51.100.1/24 dev b0; ip address add 198.51.100.2/24 dev b1
                """);
            try (Node client = on("a0,b0");
                    Node server = on("b1,a1")) {
                System.out.println("down: " + client.connect(server).cause.getMessage());
                sh(
                        "for end in a0 a1 b0 b1; do ip link set $end up; done; until ip link show b0 | grep -q 'state UP'; do sleep 0.05; done");
                End end = client.connect(server);
                copy(end, client, server, () -> {});
                assertEvenlySplit(end);
                System.out.println("rails: " + devicesOf(end) + " to " + devicesOf(end.other));

                String doomed = end.endpoint.lane(Lane.Role.MESSAGES).device().equals("a0") ? "198.51.100" : "192.0.2";
                copy(
                        end,
                        client,
                        server,
                        () -> sh("nft 'table inet lab { chain out { type filter hook output priority 0; ip daddr "
                                + doomed + ".0/24 tcp flags & rst == 0 reject with tcp reset; }; }'"));
                Node.exchange(end, client, server);
                System.out.println("failed: "
                        + end.endpoint.counters().rails().stream()
                                .filter(rail -> rail.failure() != null)
                                .count());
            }
            sh("ip address add 192.0.2.3/24 dev a0 label a0:1 && nft flush ruleset");
            try (Node alias = on("a0:1");
                    Node plain = on("a1")) {
                System.out.println("alias: " + devicesOf(alias.connect(plain)));
            }
        }

        private static List<String> devicesOf(End end) {
            return end.endpoint.counters().rails().stream()
                    .map(rail -> rail.lane().device())
                    .toList();
        }
    }

    @Test
    void lateInterfacesBecomeRailsThatPairBySubnetShareACopyAndOutliveEachOther() {
        try (Network network = new Network()) {
            assertThat(Child.run(network.inside(new Jvm().quickStart().command(Cables.class)))
                            .successfully())
                    .contains(
                            "it does not offer a0,b0 now; bring the link up",
                            "rails: [a0, b0] to [a1, b1]",
                            "failed: 1",
                            "alias: [a0:1]");
        }
    }
}
