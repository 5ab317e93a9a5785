package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Libc.O_NONBLOCK;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_2ERR_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_CQ;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_CREATE_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_QUERY_QP;
import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_RTS2RTS_QP;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.Ifc.cmd_hca_cap;
import dev.verbena.mlx5.Ifc.cqc;
import dev.verbena.mlx5.Ifc.create_cq_in;
import dev.verbena.mlx5.Ifc.create_qp_in;
import dev.verbena.mlx5.Ifc.init2init_qp_in;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.mlx5.Ifc.query_hca_cap_out;
import dev.verbena.mlx5.Ifc.query_qp_in;
import dev.verbena.mlx5.Ifc.query_qp_out;
import dev.verbena.verbs.AsyncEvent;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Commands, objects and events, as a user who builds on raw DEVX has them.
class DevxOnModel extends OnModel {
    private VerbsDevice device;
    private Mlx5Device mlx5;

    @BeforeEach
    void openDevice() {
        device = open("mlx5_0", true);
        mlx5 = Mlx5Device.of(device);
    }

    private DevxObject createQueue(Umem memory, Uar uar) {
        Mailbox command =
                Mailbox.command(MLX5_CMD_OP_CREATE_CQ, create_cq_in.SIZE).set(create_cq_in.cq_umem_id, memory.id());
        command.part(create_cq_in.cq_context)
                .set(cqc.log_cq_size, 6)
                .set(cqc.uar_page, uar.pageId())
                .set(cqc.c_eqn_or_apu_element, mlx5.eventQueueNumber(0))
                .set(cqc.dbr_umem_id, memory.id())
                .set(cqc.dbr_addr, 4096);
        return mlx5.createObject(command, 16, memory, uar);
    }

    private static Mailbox naming(int opcode, int number, int size) {
        return Mailbox.command(opcode, size).set(query_qp_in.qpn, number);
    }

    @Test
    void theDeviceDescribesItself() {
        assertThat(Mlx5.isAvailable() && Mlx5.isSupported("mlx5_1")).isTrue();
        assertThat(mlx5.attributes().hasUserIndex()).isTrue();
        assertThat(mlx5.attributes().maxCopySize()).isPositive();
        assertThat(mlx5.capabilities(Ifc.MLX5_CAP_GENERAL).get(cmd_hca_cap.log_max_msg))
                .isEqualTo(30);
        assertThat(mlx5.port(1).metadata()).isEmpty();
        assertThatThrownBy(() -> mlx5.port(2)).hasMessageContaining("mlx5dv_query_port");
        assertThatThrownBy(() -> Mlx5.open("mlx5_9")).hasMessageContaining("this host has", "mlx5_2");
    }

    @Test
    void attributesPrintEveryValueUnderItsMethodsName() {
        for (Object attributes : List.of(
                device.attributes(), device.port(1), device.gid(1, 0).orElseThrow(), mlx5.attributes(), mlx5.port(1))) {
            assertThat(attributes.toString())
                    .contains(Stream.of(attributes.getClass().getDeclaredMethods())
                            .filter(method -> Modifier.isPublic(method.getModifiers())
                                    && !method.getName().equals("toString"))
                            .map(method -> method.getName() + "=")
                            .toList());
        }
        assertThat(device.attributes().toString()).contains("vendorId=0x2c9", "portCount=1");
        assertThat(device.port(1).toString()).contains("isActive=true", "speed=100000");
    }

    @Test
    void anObjectKeepsWhatItUsesAliveAndClosesWithIt() {
        Umem memory = mlx5.allocateUmem(8192);
        Uar uar = mlx5.openUar(Uar.Type.UNCACHED);
        int before = ModelControl.objects();
        DevxObject queue = createQueue(memory, uar);
        Mailbox query = Mailbox.command(Ifc.MLX5_CMD_OP_QUERY_CQ, Ifc.query_cq_in.SIZE)
                .set(Ifc.query_cq_in.cqn, queue.number());

        assertThat(queue.query(query, Ifc.query_cq_out.SIZE)
                        .part(Ifc.query_cq_out.cq_context)
                        .get(cqc.log_cq_size))
                .isEqualTo(6);
        assertThat(queue.reply().get(query_hca_cap_out.status)).isZero();
        assertThat(uar.registerAddress()).isPositive();
        memory.close();

        assertThat(ModelControl.objects()).isEqualTo(before - 1);
        assertThatIllegalStateException().isThrownBy(() -> queue.query(query, 272));
        assertThatIllegalStateException().isThrownBy(() -> memory.segment().get(JAVA_BYTE, 0));
    }

    @Test
    void aRefusalNamesCommandStatusAndSyndrome() {
        FirmwareException refusal = catchThrowableOfType(
                FirmwareException.class, () -> mlx5.createObject(Mailbox.command(MLX5_CMD_OP_CREATE_CQ, 16), 16));

        assertThat(refusal)
                .hasMessageContaining(
                        "refused CREATE_CQ with status 'bad input length' (0x50) and syndrome 0x%08x",
                        refusal.syndrome());
        assertThat(List.of(refusal.opcode(), refusal.status())).containsExactly(0x400, 0x50);
        assertThat(refusal.syndrome()).isNotZero();
        assertThatThrownBy(() -> mlx5.command(Mailbox.command(MLX5_CMD_OP_CREATE_QP, 272), 16))
                .hasMessageContaining("CREATE_QP");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> mlx5.command(Mailbox.of(4), 16))
                .withMessageContaining("a command's size");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> mlx5.numberOf(domain(true)))
                .withMessageContaining("another open device");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aQueuePairOfEitherKindTakesCommands(boolean direct) {
        End end = new End(domain(direct)).open(QueuePair.Type.RC).toItself();
        Mlx5Device own = Mlx5Device.of(end.domain.device());

        own.modify(
                end.pair,
                naming(MLX5_CMD_OP_RTS2RTS_QP, end.pair.number(), 272)
                        .set(init2init_qp_in.opt_param_mask, 0x40)
                        .set(qpc.min_rnr_nak.in(init2init_qp_in.qpc), 3),
                16);

        Mailbox fields = own.query(end.pair, naming(MLX5_CMD_OP_QUERY_QP, end.pair.number(), 16), 272)
                .part(query_qp_out.qpc);
        assertThat(List.of(fields.get(qpc.min_rnr_nak), fields.get(qpc.pd), fields.get(qpc.cqn_snd)))
                .containsExactly(3L, (long) own.numberOf(end.domain), (long)
                        own.ringOf(end.queue).number());
    }

    @Test
    void anObjectOfYourOwnCanBeModified() {
        Umem memory = mlx5.allocateUmem(8192);
        Uar uar = mlx5.openUar(Uar.Type.UNCACHED);
        DevxObject queue = createQueue(memory, uar);
        ProtectionDomain domain = device.openProtectionDomain();
        Mailbox command = Mailbox.command(MLX5_CMD_OP_CREATE_QP, 272).set(create_qp_in.wq_umem_id, memory.id());
        command.part(create_qp_in.qpc)
                .set(qpc.pm_state, 3)
                .set(qpc.pd, mlx5.numberOf(domain))
                .set(qpc.uar_page, uar.pageId())
                .set(qpc.ts_format, ModelControl.isRoce() ? 1 : 0)
                .set(qpc.cqn_snd, queue.number())
                .set(qpc.cqn_rcv, queue.number())
                .set(qpc.rq_type, 3)
                .set(qpc.dbr_umem_id, memory.id())
                .set(qpc.dbr_addr, 4160);
        DevxObject pair = mlx5.createObject(command, 16, queue, domain);

        pair.modify(naming(MLX5_CMD_OP_2ERR_QP, pair.number(), 16), 16);

        assertThat(pair.query(naming(MLX5_CMD_OP_QUERY_QP, pair.number(), 16), 272)
                        .part(query_qp_out.qpc)
                        .get(qpc.state))
                .isEqualTo(6);
    }

    @Test
    void queriesAreAnsweredLater() {
        DevxObject queue = createQueue(mlx5.allocateUmem(8192), mlx5.openUar(Uar.Type.UNCACHED));
        QueryChannel channel = mlx5.openQueryChannel();
        assertThat(channel.await(Duration.ZERO)).isNull();

        channel.query(queue, naming(0x402, queue.number(), 16), 272, 5);
        channel.query(queue, naming(0x402, queue.number(), 16), 16, 5);

        QueryChannel.Answer answer = channel.await(End.LONG);
        assertThat(List.of(answer.token(), answer.status(), answer.reply().size()))
                .containsExactly(5L, 0, 272);
        assertThat(answer.reply().part(create_cq_in.cq_context).get(cqc.log_cq_size))
                .isEqualTo(6);
        assertThat(channel.await(End.LONG).status())
                .as("a reply that is too short")
                .isEqualTo(0x51);
    }

    @Test
    void eventsOfQueuesAndOfTheDeviceArrive() {
        ProtectionDomain domain = device.openProtectionDomain();
        End sender = new End(domain).open(QueuePair.Type.RC);
        End target = new End(domain).open(QueuePair.Type.RC).connect(sender);
        sender.connect(target);
        EventChannel channel = mlx5.openEventChannel();
        channel.subscribe(target.pair, 1, DevxEvent.ACCESS_ERROR, DevxEvent.INVALID_REQUEST);
        channel.subscribe(device, 2, DevxEvent.PORT_CHANGE);
        int counter = (int) Epoll.eventfd.call(0, O_NONBLOCK);
        channel.signal(counter, target.pair, DevxEvent.ACCESS_ERROR);

        sender.pair
                .sends()
                .write(0, new RemoteBuffer(0, 0x123456, 8), 0)
                .buffer(sender.memory, 0, 8)
                .post();

        DevxEvent error = channel.await(End.LONG);
        assertThat(List.of(error.token(), error.type(), error.entry().size()))
                .containsExactly(1L, DevxEvent.ACCESS_ERROR, 64);
        ModelControl.setPort(false);
        ModelControl.setPort(true);
        assertThat(channel.await(End.LONG))
                .extracting(DevxEvent::token, DevxEvent::type)
                .containsExactly(2L, DevxEvent.PORT_CHANGE);
        assertThat(device.awaitEvent(End.LONG).type()).isEqualTo(AsyncEvent.Type.PORT_ERROR);
        try (Scratch scratch = new Scratch()) {
            assertThat(Libc.read.call(counter, scratch.int64(0), 8)).isEqualTo(8);
        } finally {
            Libc.close.call(counter);
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> channel.subscribe(domain, 0, 1))
                .withMessageContaining("has events");
    }

    @Test
    void anOverrunIsAnEventAndClosingWakesASleeper() {
        ProtectionDomain domain = device.openProtectionDomain();
        End end = new End(domain, device.completionQueue(1).open())
                .open(QueuePair.Type.RC)
                .toItself();
        EventChannel channel = mlx5.openEventChannel();
        channel.subscribe(end.queue, 3, DevxEvent.COMPLETION_QUEUE_ERROR);

        IntStream.range(0, 4).forEach(token -> end.write(token).post());

        assertThat(channel.await(End.LONG).type()).isEqualTo(DevxEvent.COMPLETION_QUEUE_ERROR);
        var _ = CompletableFuture.runAsync(
                channel::close, CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS));
        assertThat(channel.await(Duration.ofHours(1))).isNull();
    }

    @Test
    void libmlx5TakesItsRingsFromAnAllocatorThatMayThrow() {
        VerbsDevice plain = open("mlx5_0", false);
        List<MemorySegment> live = new ArrayList<>();
        RingAllocator allocator = new RingAllocator() {
            @Override
            public MemorySegment allocate(long size) {
                if (size > 1 << 20) {
                    throw new IllegalStateException("expected: this allocator gives nothing so large");
                }
                live.add(Arena.ofAuto().allocate(size, 4096));
                return live.getLast();
            }

            @Override
            public void free(MemorySegment memory) {
                live.remove(memory);
            }
        };
        Mlx5Device.of(plain).allocateRingsKeptAliveByCaller(allocator);

        End end = new End(plain.openProtectionDomain()).open(QueuePair.Type.RC).toItself();
        end.write(1).post();

        assertThat(end.success().token()).isOne();
        assertThat(live)
                .extracting(MemorySegment::address)
                .contains(Mlx5Device.of(plain).ringOf(end.queue).address());
        assertThatThrownBy(() -> plain.completionQueue(100_000).open()).isInstanceOf(VerbsException.class);
        assertThatThrownBy(() -> plain.completionQueue(1).open().resize(100)).hasMessageContaining("ring allocator");
        assertThatIllegalStateException()
                .isThrownBy(() -> Mlx5Device.of(plain).allocateRingsKeptAliveByCaller(allocator));
        plain.close();
        assertThat(live).isEmpty();
    }
}
