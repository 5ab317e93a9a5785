package dev.verbena.ofi.transport;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Share;
import dev.verbena.lab.Child;
import dev.verbena.ofi.transport.Node.End;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/// The transports on the stand-in's `efa`, `cxi` and `verbs`.
@Tag("slow")
@Tag("system-libfabric")
class HardwareProvidersTest extends OnStandIn {
    /// Reads with a key that its owner has just closed, and then abandons a lease.
    static final class StaleKey {
        public static void main(String[] arguments) {
            try (Node client = new Node(arguments[0]);
                    Node server = new Node(arguments[0])) {
                End reader = client.connect(server);
                Share share = server.fabric.allocate(64).share(Access.READ);
                RemoteRegion remote = Node.open(reader, share, client, server);
                share.close();
                reader.endpoint.read(client.fabric.allocate(64), 0, remote, 0, 64, 0);
                Node.until(() -> reader.completed == 2, client, server);
                System.out.println(
                        reader.failures.isEmpty()
                                ? "served"
                                : reader.failures.getFirst().kind());

                End holder = client.connect(server);
                Share held = server.fabric.allocate(64).share(Access.READ);
                Node.open(holder, held, client, server);
                held.close();
                holder.other.endpoint.abort();
                Node.until(() -> holder.other.closed, server);
                System.out.println(held.isRevoked() ? "revoked" : "in doubt");
            }
        }
    }

    @Test
    void efaKeepsOffShmAndItsRefusalIsNamed() {
        assertThat(run(StaleKey.class, "ofi:efa").successfully()).isEqualTo("ACCESS\nrevoked");
        assertThat(run(StaleKey.class, "ofi:efa", V1_21, "FI_EFA_ENABLE_SHM_TRANSFER=1")
                        .successfully())
                .isEqualTo("ACCESS\nrevoked");
    }

    @Test
    void cxiRefusesAClosedKeyAndIsNotTrustedToIfTheUserSaysOtherwise() {
        assertThat(run(StaleKey.class, "ofi:cxi").successfully()).isEqualTo("ACCESS\nrevoked");
        assertThat(run(StaleKey.class, "ofi:cxi", "FI_CXI_MR_MATCH_EVENTS=0").successfully())
                .isEqualTo("served\nin doubt");
    }

    @Test
    void verbsIsNotTrustedToRevokeIfTheUserTurnsItsCacheOn() {
        assertThat(run(StaleKey.class, "ofi:verbs").successfully()).matches("[A-Z_]+\nrevoked");
        assertThat(run(StaleKey.class, "ofi:verbs", "FI_MR_CACHE_MONITOR=userfaultfd")
                        .successfully())
                .isEqualTo("served\nin doubt");
    }

    /// Prints how many of 200 writes, to two shares by seeded turns, could not be seen when they completed.
    static final class Visibility {
        public static void main(String[] arguments) {
            for (boolean flush : new boolean[] {true, false}) {
                try (Node client = new Node(
                                Fabric.builder().transports("ofi:verbs").flushWrites(flush));
                        Node server = new Node("ofi:verbs")) {
                    End end = client.connect(server);
                    Region source = client.fabric.allocate(8);
                    source.segment().fill((byte) -1);
                    List<Region> targets = List.of(server.fabric.allocate(1600), server.fabric.allocate(1600));
                    List<RemoteRegion> remotes = targets.stream()
                            .map(target -> Node.open(end, target.share(Access.READ_WRITE), client, server))
                            .toList();
                    int[] sides = new Random(14)
                            .ints(200, 0, 20)
                            .map(draw -> draw / 19)
                            .toArray();
                    for (int i = 0; i < sides.length; i++) {
                        assertThat(end.endpoint.write(source, 0, remotes.get(sides[i]), 8L * i, 8, 0))
                                .isTrue();
                    }
                    int unseen = 0;
                    for (int i = 0; i < sides.length; i++) {
                        int completions = targets.size() + i + 1;
                        Node.until(() -> end.completed >= completions, server, client);
                        unseen += targets.get(sides[i]).segment().get(JAVA_LONG, 8L * i) == -1 ? 0 : 1;
                    }
                    assertThat(end.failures).isEmpty();
                    System.out.println(unseen);
                }
            }
        }
    }

    @Test
    void aWriteOnVerbsIsVisibleWhenItCompletesUnlessTheUserOptsOut() {
        assertThat(run(Visibility.class, "").successfully()).isEqualTo("0\n200");
    }

    static final class Endpoints {
        public static void main(String[] arguments) {
            try (Node client = new Node(arguments[0]);
                    Node server = new Node(arguments[0])) {
                for (int i = 0; i < 200; i++) {
                    Node.exchange(client.connect(server), client, server);
                }
                for (int workers = 2; workers <= 5; workers++) {
                    End end = new Node(client.fabric).connect(server);
                    System.out.println(end.cause == null ? "connected" : end.cause.getMessage());
                }
            }
        }
    }

    @Test
    void onlyWorkersCountAgainstADomainsEndpointsAndTheLimitIsNamed() {
        assertThat(run(Endpoints.class, "ofi:cxi").successfully())
                .startsWith("connected\nconnected\nconnected\n")
                .contains("nic0-rdm supports 4 endpoints, and has 4 open; use fewer workers");
    }

    static final class Ports {
        public static void main(String[] arguments) {
            try (Node client = new Node("ofi:efa");
                    Node server = new Node("ofi:efa")) {
                for (int i = 0; i < 4; i++) {
                    System.out.println(client.connect(server)
                            .endpoint
                            .lane(Lane.Role.MEMORY)
                            .device());
                }
            }
        }
    }

    @Test
    void connectionsTakeTurnsOnTheFastestAndNearestDevices() {
        // The stand-in's fourth device is on PCI bus 4, which this puts on a node that has no processor.
        String farBus =
                "mount -t tmpfs none /sys/bus && d=/sys/bus/pci/devices/0000:04:00.0 && mkdir -p $d && echo 63 >$d/numa_node && exec \"$@\"";
        assertThat(run(
                                Ports.class,
                                "",
                                "STRICT_FABRIC_DEVICES=slow:25,a:100,b:100,far:100",
                                "unshare",
                                "-rm",
                                "sh",
                                "-c",
                                farBus,
                                "sh")
                        .successfully()
                        .lines())
                .containsExactly("a", "b", "a", "b");
    }

    static final class Rails {
        public static void main(String[] arguments) {
            try (Node client = new Node(Fabric.builder().transports("ofi:efa").device("efa0:1,EFA2-rdm"));
                    Node server = new Node("ofi:efa")) {
                End end = client.connect(server);
                RailsTest.copy(end, client, server, () -> {});
                RailsTest.assertEvenlySplit(end);
                end.endpoint
                        .counters()
                        .rails()
                        .forEach(rail -> System.out.println(rail.lane().device()));
            }
        }
    }

    @Test
    void aCopyIsSplitAmongTheNamedDevices() {
        assertThat(run(Rails.class, "", "STRICT_FABRIC_DEVICES=efa0-rdm:100,efa1-rdm:100,efa2-rdm:100")
                        .successfully())
                .isEqualTo("efa0-rdm\nefa2-rdm");
    }

    static final class Classes {
        public static void main(String[] arguments) {
            for (String transport : List.of("ofi:cxi", "ofi:strict")) {
                try (Node node = new Node(Fabric.builder().transports(transport).trafficClass(106));
                        Node plain = new Node(transport)) {
                    System.out.println(transport);
                    Node.exchange(node.connect(plain), node, plain);
                }
            }
        }
    }

    @Test
    void aTrafficClassGoesToProvidersThatAllowItAndDrawsAWarningOnAdapters() {
        Child.Result result = run(Classes.class, "");
        assertThat(result.successfully()).isEqualTo("ofi:cxi\nofi:strict\ntclass=0x11a");
        assertThat(result.err()).containsOnlyOnce("cxi provider takes no traffic class");
    }

    static final class Loss {
        public static void main(String[] arguments) {
            Fabric.Builder options = Fabric.builder().transports("ofi:efa").stallTimeout(Duration.ofMillis(300));
            try (Node client = new Node(options);
                    Node server = new Node(options)) {
                End lossy = client.connect(server);
                End other = client.connect(server);
                // With its two headers, the first is the size that the stand-in loses.
                for (int size : new int[] {33, 8}) {
                    lossy.send(size);
                    client.worker.poll();
                }
                Node.until(() -> lossy.other.closed, client, server);
                System.out.println(lossy.other.received + " " + lossy.other.cause.getMessage());
                Node.exchange(other, client, server);
            }
        }
    }

    @Test
    void aLostPacketFailsOnlyItsOwnConnection() {
        assertThat(run(Loss.class, "", "STRICT_FABRIC_FAULTS=1").successfully())
                .startsWith("0 ")
                .contains("a packet has been missing");
    }
}
