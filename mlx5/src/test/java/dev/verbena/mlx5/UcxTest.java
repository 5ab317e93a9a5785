package dev.verbena.mlx5;

import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_CQ;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_GENERAL_OBJECT;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_MKEY;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_RMP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_INIT2INIT_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_INIT2RTR_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RST2INIT_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RTR2RTS_QP;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5_OPCODE_MMO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.verbena.Access;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import dev.verbena.lab.Network;
import dev.verbena.mlx5.Ifc.create_mkey_in;
import dev.verbena.mlx5.Ifc.create_qp_in;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.verbs.Ece;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/// Compares what we send the firmware with what UCX sends for the same settings, bit by bit.
///
/// The model accepts more than an adapter would, and UCX runs on adapters. Each difference is listed with its reason.
@Tag("slow")
@ParameterizedClass
@ValueSource(strings = {"ib", "roce"})
class UcxTest {
    private static final int PORT = 13_337;

    private static final Set<String> HANDLES = Set.of(
            "qpn",
            "pd",
            "uar_page",
            "cqn_snd",
            "cqn_rcv",
            "srqn_rmpn_xrqn",
            "remote_qpn",
            "dbr_umem_id",
            "dbr_addr",
            "cq_umem_id",
            "wq_umem_id",
            "udp_sport",
            "key",
            "address",
            "start_addr",
            "len",
            "object_id_to_be_accessed",
            "access_key",
            "metadata_1",
            "scratchpad",
            "source_key",
            "source_tag",
            "source",
            "target_key",
            "target_tag",
            "target");

    /// What only UCX sets.
    private static final Map<String, MailboxField> UCX_QPC =
            Map.of("user_index", new MailboxField(0x88, 24), "log_rtm", new MailboxField(0xc0 + 0x50, 4));

    /// A copy's work entry. An alias has a tag of 0 and a local key does not, so the tags show the direction.
    private static final Map<String, MailboxField> COPY = Map.of(
            "counter", new MailboxField(8, 16),
            "qpn", new MailboxField(32, 24),
            "fence", new MailboxField(88, 3),
            "scratchpad", new MailboxField(160, 96),
            "source_key", new MailboxField(288, 24),
            "source_tag", new MailboxField(312, 8),
            "source", new MailboxField(320, 64),
            "target_key", new MailboxField(416, 24),
            "target_tag", new MailboxField(440, 8),
            "target", new MailboxField(448, 64));

    @Parameter
    String link;

    @TempDir
    Path folder;

    @BeforeEach
    void needsUcx() {
        assumeTrue(Lab.hasUcx(), "UCX is not installed");
    }

    /// Returns a struct's declared fields by their short names, as they lie in a mailbox.
    private static Map<String, MailboxField> fieldsOf(String struct, int offset) {
        Map<String, MailboxField> fields = new HashMap<>();
        BindingTest.declaredFields().forEach((name, field) -> {
            if (name.startsWith(struct + ".") && field.width() <= 256) {
                fields.put(
                        name.substring(name.lastIndexOf('.') + 1),
                        new MailboxField(offset + field.offset(), field.width()));
            }
        });
        return fields;
    }

    private static Map<String, MailboxField> pairFields(String command) {
        Map<String, MailboxField> fields = fieldsOf(command, 0);
        fields.putAll(fieldsOf("qpc", create_qp_in.qpc.offset()));
        fields.putAll(
                fieldsOf("ads", qpc.primary_address_path.in(create_qp_in.qpc).offset()));
        UCX_QPC.forEach((name, field) -> fields.put(name, field.in(create_qp_in.qpc)));
        return fields;
    }

    @SafeVarargs
    private static Map<String, MailboxField> union(Map<String, MailboxField>... parts) {
        Map<String, MailboxField> all = new HashMap<>();
        for (Map<String, MailboxField> part : parts) {
            all.putAll(part);
        }
        return all;
    }

    private static Set<String> differences(Traffic ours, Traffic theirs, int opcode, Map<String, MailboxField> fields) {
        return Traffic.differences(ours.last(opcode), theirs.last(opcode), fields, HANDLES);
    }

    /// Returns the traffic of a client on `mlx5_0` whose server is on `mlx5_1`.
    private Traffic ucx(String transport, String test) throws IOException {
        return ucx(transport, test, "no");
    }

    private Traffic ucx(String transport, String test, String relaxedOrdering) throws IOException {
        Path log = folder.resolve(transport + test);
        try (Model model = new Model(link);
                Network network = new Network()) {
            // UCX looks for a route to the peer's GID.
            Child.run(network.inside(List.of("ip", "address", "add", "192.0.2.1/24", "dev", "lo")))
                    .successfully();
            String gid = link.equals("roce") ? "3" : "0";
            model.with("UCX_IB_GID_INDEX", gid).with("UCX_GGA_GID_INDEX", gid).with("UCX_WARN_UNUSED_ENV_VARS", "n");
            // Left to itself, it chooses by the processor's model.
            model.with("UCX_IB_PCI_RELAXED_ORDERING", relaxedOrdering)
                    .with("UCX_GGA_PCI_RELAXED_ORDERING", relaxedOrdering);
            // Like us, it then has no payloads placed in completion entries.
            model.with("UCX_IB_RX_INLINE", 0)
                    .with("UCX_IB_TX_INLINE_RESP", 0)
                    .with("UCX_GGA_RX_INLINE", 0)
                    .with("UCX_GGA_TX_INLINE_RESP", 0);
            // Its shared queue is then a linked list, and it exports keys by command, not from a pool.
            model.with("UCX_RC_MLX5_SRQ_TOPO", "list")
                    .with("UCX_GGA_XGVMI_UMR_ENABLE", "n")
                    .with("UCX_IB_XGVMI_UMR_ENABLE", "n");
            BiFunction<String, String, List<String>> side = (device, host) -> network.inside(
                    model.inside(List.of((Lab.ucx().resolve("bin/ucx_perftest") + " -n 2 -w 1 -D zcopy -s 8192 -p "
                                    + PORT + " -x " + transport + " -t " + test + " -d " + device + host)
                            .split(" ", -1))));
            try (Child server = Child.start(side.apply("mlx5_1:1", ""))) {
                network.awaitListener(PORT, server);
                model.with("MLX5SIM_LOG", log);
                Child.run(side.apply("mlx5_0:1", " 127.0.0.1")).successfully();
            }
        }
        return Traffic.read(log);
    }

    private Traffic ours(String program) throws IOException {
        Path log = folder.resolve(program);
        try (Model model = new Model(link).with("MLX5SIM_LOG", log)) {
            Child.run(model.inside(new Jvm().command(LikeUcx.class, program))).successfully();
        }
        return Traffic.read(log);
    }

    @Test
    void queuesAndTransitionsMatch() throws IOException {
        Traffic theirs = ucx("rc_mlx5", "put_bw");
        Traffic ours = ours("rc");

        Map<String, MailboxField> queue =
                union(fieldsOf("create_cq_in", 0), fieldsOf("cqc", 0x80), Map.of("oi", new MailboxField(0x8e, 1)));
        Map<String, MailboxField> step = pairFields("init2init_qp_in");

        // UCX never reports how far it has polled, so it must have overruns ignored.
        assertThat(differences(ours, theirs, MLX5_CMD_OP_CREATE_CQ, queue)).containsExactly("oi");
        assertThat(differences(
                        ours,
                        theirs,
                        MLX5_CMD_OP_CREATE_RMP,
                        union(fieldsOf("create_rmp_in", 0), fieldsOf("wq", 0x280))))
                .isEmpty();
        assertThat(differences(ours, theirs, MLX5_CMD_OP_CREATE_QP, pairFields("create_qp_in")))
                .isEqualTo(differencesOfEveryPair());
        assertThat(differences(ours, theirs, MLX5_CMD_OP_RST2INIT_QP, step)).isEmpty();
        // On RoCE we give the traffic class beside the DSCP, as the kernel does, and UCX gives only the DSCP.
        assertThat(differences(ours, theirs, MLX5_CMD_OP_INIT2RTR_QP, step))
                .isEqualTo(link.equals("roce") ? Set.of("tclass") : Set.of());
        assertThat(differences(ours, theirs, MLX5_CMD_OP_RTR2RTS_QP, step)).isEmpty();
    }

    /// We find a completion's queue pair by its number, and so need no user index. UCX always asks for the default
    /// clock, and we, like libmlx5, only where the RoCE capabilities offer a choice.
    private Set<String> differencesOfEveryPair() {
        return link.equals("roce") ? Set.of("user_index") : Set.of("user_index", "ts_format");
    }

    @Test
    void ggasKeysAliasesAndCopiesMatch() throws IOException {
        Traffic theirs = ucx("gga_mlx5", "put_bw");
        Traffic theirReads = ucx("gga_mlx5", "get");
        Traffic ours = ours("gga");
        Map<String, MailboxField> key =
                union(fieldsOf("create_mkey_in", 0), fieldsOf("mkc", 0x80), fieldsOf("klm", 8 * create_mkey_in.SIZE));
        Map<String, MailboxField> alias = union(fieldsOf("create_alias_obj_in", 0), fieldsOf("alias_context", 0x80));
        List<Mailbox> copies = ours.entries(MLX5_OPCODE_MMO);

        // Our send queue is shorter.
        assertThat(differences(ours, theirs, MLX5_CMD_OP_CREATE_QP, pairFields("create_qp_in")))
                .containsExactlyInAnyOrderElementsOf(
                        Stream.concat(differencesOfEveryPair().stream(), Stream.of("log_sq_size"))
                                .toList());
        assertThat(differences(ours, theirs, MLX5_CMD_OP_INIT2INIT_QP, pairFields("init2init_qp_in")))
                .isEmpty();
        // The first key is the flush key, which peers only read.
        assertThat(Traffic.differences(
                        ours.commands(MLX5_CMD_OP_CREATE_MKEY).getFirst(),
                        theirs.commands(MLX5_CMD_OP_CREATE_MKEY).getFirst(),
                        key,
                        HANDLES))
                .containsExactly("lw", "rw");
        assertThat(differences(ours, theirs, MLX5_CMD_OP_CREATE_MKEY, key)).isEmpty();
        assertThat(differences(
                        ours, theirs, MLX5_CMD_OP_ALLOW_OTHER_VHCA_ACCESS, fieldsOf("allow_other_vhca_access_in", 0)))
                .isEmpty();
        assertThat(differences(ours, theirs, MLX5_CMD_OP_CREATE_GENERAL_OBJECT, alias))
                .isEmpty();
        // Our first entry is the read that proves the path.
        assertThat(Traffic.differences(
                        copies.getFirst(), theirs.entries(MLX5_OPCODE_MMO).getFirst(), COPY, HANDLES))
                .containsExactly("counter");
        assertThat(Traffic.differences(
                        copies.getLast(), theirReads.entries(MLX5_OPCODE_MMO).getFirst(), COPY, HANDLES))
                .containsExactly("counter");
    }

    /// With relaxed ordering UCX fences the first copy after a flush, because its flush does not wait for the bytes to
    /// land. Our writes complete only once they have landed, so ours are like the copies that it leaves unfenced.
    @Test
    void relaxedOrderingFencesOnlyTheCopyAfterAFlush() throws IOException {
        List<Mailbox> theirs = ucx("gga_mlx5", "put_bw", "try").entries(MLX5_OPCODE_MMO);
        Mailbox ours = ours("gga").entries(MLX5_OPCODE_MMO).getFirst();

        // It flushes before each copy but the fourth, which is the second of the two that it measures.
        assertThat(theirs).extracting(copy -> copy.get(COPY.get("fence"))).containsExactly(3L, 3L, 3L, 0L, 3L);
        assertThat(Traffic.differences(ours, theirs.get(3), COPY, HANDLES)).containsExactly("counter");
    }

    /// Does what `ucx_perftest` does, with UCX's default settings.
    static final class LikeUcx {
        private LikeUcx() {}

        static void main(String[] arguments) {
            if (arguments[0].equals("gga")) {
                copy();
            } else {
                connect();
            }
        }

        private static void copy() {
            try (Joined both = new Joined().connect("gga,tcp@mlx5_0", "gga,tcp@mlx5_1")) {
                RemoteRegion remote = both.client.endpoint.remote(both.server
                        .fabric
                        .allocate(8192)
                        .share(Access.READ_WRITE)
                        .key());
                Region here = both.client.fabric.allocate(8192);
                both.complete(() -> both.client.endpoint.write(here, 0, remote, 0, 8192, 0));
                both.complete(() -> both.client.endpoint.read(here, 0, remote, 0, 8192, 0));
            }
        }

        private static void connect() {
            try (VerbsDevice device = Mlx5.open("mlx5_0");
                    VerbsDevice peer = Verbs.open("mlx5_1")) {
                ProtectionDomain domain = device.openProtectionDomain();
                QueuePair pair = domain.queuePair(
                                QueuePair.Type.RC, device.completionQueue(4095).open())
                        .receiveCompletions(device.completionQueue(4095).open())
                        .receiveQueue(domain.openSharedReceiveQueue(4095, 1))
                        .sendQueue(256, 1)
                        .inlineSize(220)
                        .open();
                pair.setEce(new Ece(0x15b3, 0xFFFF_FFFE));
                pair.modify(QueuePairAttributes.to(State.INIT)
                        .port(1)
                        .partitionIndex(0)
                        .access(MemoryAccess.REMOTE_READ, MemoryAccess.REMOTE_WRITE, MemoryAccess.REMOTE_ATOMIC));
                pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                        .path(OnModel.path(peer).withHopLimit(255).withTrafficClass(106))
                        .mtu(peer.port(1).activeMtu())
                        .peerNumber(7)
                        .receiveSequence(0)
                        .incomingReads(16)
                        .notReadyTimer(13));
                pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                        .sendSequence(0)
                        .outgoingReads(16)
                        .ackTimeout(18)
                        .retries(7)
                        .notReadyRetries(7));
            }
        }
    }
}
