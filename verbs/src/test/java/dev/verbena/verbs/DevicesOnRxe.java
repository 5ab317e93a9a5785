package dev.verbena.verbs;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Lane;
import dev.verbena.Listener;
import dev.verbena.TransportStatus;
import dev.verbena.Worker;
import dev.verbena.ffi.RawMemory;
import dev.verbena.lab.Child;
import dev.verbena.lab.Exhaustive;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DevicesOnRxe {
    private static void shell(String script) {
        Child.run(List.of("sh", "-ec", script)).successfully();
    }

    @Test
    void attributesAgreeWithTheCTools() {
        String tool = Child.run(List.of("ibv_devinfo", "-v", "-d", "rxe0"))
                .successfully()
                .replaceAll("[ \t]+", " ");
        try (VerbsDevice device = Verbs.open("rxe0")) {
            DeviceAttributes limits = device.attributes();
            PortAttributes port = device.port(1);
            assertThat(tool.replace(":", ""))
                    .contains(
                            "node_guid "
                                    + HexFormat.of().toHexDigits(device.info().guid()),
                            "sys_image_guid " + HexFormat.of().toHexDigits(limits.systemImageGuid()));
            assertThat(tool)
                    .contains(
                            "fw_ver: " + limits.firmwareVersion(),
                            "max_qp: " + limits.maxQueuePairs(),
                            "max_qp_wr: " + limits.maxQueueSize(),
                            "max_sge: " + limits.maxBuffers(),
                            "max_srq_wr: " + limits.maxSharedReceiveQueueSize(),
                            "max_qp_rd_atom: " + limits.maxIncomingReads(),
                            "active_mtu: " + port.activeMtu(),
                            "max_msg_sz: 0x" + Long.toHexString(port.maxMessageSize()),
                            "num_comp_vectors: " + device.completionVectors());
            assertThat(List.of(port.isActive(), port.isEthernet(), limits.hasAtomics(), !limits.hasOnDemandPaging()))
                    .containsOnly(true);
            assertThat(device.info().index()).isPresent();
            assertThat(device.partitionKey(1, 0)).isEqualTo(0xFFFF);
            assertThat(device.gids(1))
                    .allMatch(entry -> entry.type() == GidEntry.Type.ROCE_V2)
                    .extracting(GidEntry::gid)
                    .contains(Gid.of(Guest.IPV4), Gid.of(Guest.IPV6));
            assertThat(device.gid(1, 100)).isEmpty();
            assertThatThrownBy(() -> device.gid(257, 1)).hasMessageContaining("from 1 to 255");
        }
        assertThatThrownBy(() -> Verbs.open("absent0")).hasMessageContaining("this host has [rxe0");
    }

    /// As an ordinary user with a small memlock limit, who cannot open the second device.
    static final class Restricted {
        public static void main(String[] arguments) {
            Verbs.prepareForFork();
            try (VerbsDevice device = Verbs.open("rxe0")) {
                ProtectionDomain domain = device.openProtectionDomain();
                // Cut to 32 bits, the second length would be one page, and would be registered.
                for (long size : new long[] {1 << 20, (1L << 32) + 4096}) {
                    System.out.println(catchThrowable(() ->
                                    domain.registerKeptAliveByCaller(RawMemory.ALL.asSlice(1L << 40, size), () -> {}))
                            .getMessage());
                }
            }
            TransportStatus verbs = Surveyed.verbs();
            System.out.println(verbs.name() + " " + verbs.available() + " " + verbs.details());
            try (Fabric fabric = Fabric.builder().transports("verbs,tcp").open()) {
                System.out.println(connect(fabric).passedOver());
            }
        }
    }

    private static Endpoint connect(Fabric fabric) {
        return connect(fabric, (_, _) -> {});
    }

    private static Endpoint connect(Fabric fabric, EndpointHandler server) {
        Worker worker = fabric.newWorker();
        Listener listener = worker.listen(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), request -> worker.accept(request, server));
        Endpoint client = worker.connect(listener.address(), (_, _) -> {});
        for (long start = System.nanoTime(); !client.isConnected(); worker.await(Duration.ofMillis(50))) {
            assertThat(System.nanoTime() - start).isLessThan(End.LONG.toNanos());
        }
        worker.await(Duration.ofMillis(500));
        return client;
    }

    @Test
    @Exhaustive
    void aSecondDeviceIsChosenExplainedAndSkippedAsItsStateDemands() {
        shell(
                "ip link add lab1 type dummy; ip address add 198.51.100.1/24 dev lab1; ip link set lab1 up; rdma link add rxe1 type rxe netdev lab1");
        try (VerbsDevice second = Verbs.open("rxe1");
                Fabric named =
                        Fabric.builder().transports("verbs").device("rxe1").open()) {
            assertThat(connect(named).lane(Lane.Role.MEMORY).device()).isEqualTo("rxe1");

            shell("chmod 666 /dev/infiniband/uverbs0; chmod 600 /dev/infiniband/uverbs1");
            List<String> command = new ArrayList<>(List.of(
                    "prlimit",
                    "--memlock=65536",
                    "setpriv",
                    "--reuid=65534",
                    "--inh-caps=+dac_read_search",
                    "--ambient-caps=+dac_read_search"));
            command.addAll(new Jvm().command(Restricted.class));
            assertThat(Child.run(command).successfully())
                    .contains(
                            "1048576 bytes were asked for, and this process may pin 65536 bytes",
                            "4294971392 bytes were asked for",
                            "ulimit -l")
                    .contains("verbs true", "memlock: 65536 bytes", "rxe1 is unusable: ibv_open_device(rxe1) failed")
                    .containsPattern("\\{verbs=.*ulimit -l");

            shell("ip link set lab1 down");
            AsyncEvent event = Stream.generate(() -> requireNonNull(second.awaitEvent(End.LONG)))
                    .filter(each -> each.type() == AsyncEvent.Type.PORT_ERROR)
                    .findFirst()
                    .orElseThrow();
            assertThat(event).hasToString("port error");
            assertThat(event.port()).hasValue(1);
            assertThat(Surveyed.verbs().details())
                    .anyMatch(line -> line.contains("rxe1 is unusable: no port is active"));
        } finally {
            shell("rdma link delete rxe1; ip link delete lab1");
        }
    }

    /// Streams numbered messages to itself, on a device that has only the plainest features.
    static final class Plain {
        public static void main(String[] arguments) {
            try (VerbsDevice device = Verbs.open("rxe0")) {
                System.out.println(device.gid(1, 1)
                        .map(entry -> entry.gid() + " " + entry.type())
                        .orElseThrow());
                System.out.println(
                        catchThrowable(() -> device.openProtectionDomain().allocate(2 << 20))
                                .getMessage());
            }
            List<Integer> arrived = new ArrayList<>();
            try (Fabric fabric = Fabric.builder().transports("verbs").open()) {
                Endpoint client = connect(fabric, (_, message) -> arrived.add(message.getInt(0)));
                for (int sent = 0; arrived.size() < 500; client.worker().poll()) {
                    int[] message = new int[1 + sent % 100];
                    message[0] = sent;
                    sent += sent < 500 && client.send(MemorySegment.ofArray(message)) ? 1 : 0;
                }
            }
            System.out.println(arrived.equals(IntStream.range(0, 500).boxed().toList()));
        }
    }

    @Test
    @Exhaustive
    void aDeviceWithNoSharedQueuesNoExtendedQueriesAndSmallRegionsWorks() {
        Jvm jvm = new Jvm().property("verbena.library.ibverbs", System.getProperty("verbena.lab.plainVerbs"));
        assertThat(jvm.run(Plain.class).successfully().lines())
                .containsExactly(
                        "192.0.2.1 UNKNOWN",
                        "rxe0 registers at most 1048576 bytes at once, not 2097152; split the memory",
                        "true");
    }

    @Test
    void anAsynchronousEventNamesItsQueue() {
        try (VerbsDevice device = Verbs.open("rxe0")) {
            ProtectionDomain domain = device.openProtectionDomain();
            CompletionQueue tiny = device.completionQueue(1).open();
            End end = new End(domain, options -> options);
            end.pair = domain.queuePair(QueuePair.Type.UD, tiny).open();
            end.pair.modify(QueuePairAttributes.to(QueuePair.State.INIT)
                    .port(1)
                    .partitionIndex(0)
                    .queueKey(1));
            end.connect(end, 0);
            AddressHandle self = domain.openAddressHandle(End.SELF);
            IntStream.range(0, 16)
                    .forEach(token -> end.pair
                            .sends()
                            .send(token, self, end.pair.number(), 1)
                            .post());
            AsyncEvent overrun = device.awaitEvent(End.LONG);
            assertThat(overrun.type()).isEqualTo(AsyncEvent.Type.COMPLETION_QUEUE_ERROR);
            assertThat(overrun.completionQueue()).containsSame(tiny);
        }
    }
}
