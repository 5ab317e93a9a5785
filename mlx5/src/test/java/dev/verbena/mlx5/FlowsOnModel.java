package dev.verbena.mlx5;

import static dev.verbena.lab.EthernetFrames.tcp;
import static dev.verbena.lab.EthernetFrames.udp;
import static dev.verbena.mlx5.FlowAction.add;
import static dev.verbena.mlx5.FlowAction.aso;
import static dev.verbena.mlx5.FlowAction.count;
import static dev.verbena.mlx5.FlowAction.decapsulate;
import static dev.verbena.mlx5.FlowAction.decapsulatePacket;
import static dev.verbena.mlx5.FlowAction.drop;
import static dev.verbena.mlx5.FlowAction.encapsulate;
import static dev.verbena.mlx5.FlowAction.encapsulatePacket;
import static dev.verbena.mlx5.FlowAction.miss;
import static dev.verbena.mlx5.FlowAction.popVlan;
import static dev.verbena.mlx5.FlowAction.pushVlan;
import static dev.verbena.mlx5.FlowAction.sample;
import static dev.verbena.mlx5.FlowAction.set;
import static dev.verbena.mlx5.FlowAction.tag;
import static dev.verbena.mlx5.FlowAction.toAll;
import static dev.verbena.mlx5.FlowAction.toPort;
import static dev.verbena.mlx5.FlowAction.toQueue;
import static dev.verbena.mlx5.FlowAction.toTable;
import static dev.verbena.mlx5.FlowAction.toTir;
import static dev.verbena.mlx5.FlowAction.toVport;
import static dev.verbena.mlx5.FlowMatch.any;
import static dev.verbena.mlx5.FlowMatchTest.refuses;
import static dev.verbena.mlx5.binding.FlowIfc.MLX5_CMD_OP_ALLOC_FLOW_COUNTER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.verbena.lab.EthernetFrames;
import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.Tap.Frame;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/// Flows and root-table rules, on the real libmlx5, with real frames.
class FlowsOnModel extends OnModel {
    private static final FlowMatch DNS = any().with(FlowField.UDP_DESTINATION_PORT, 53);

    private Tap sender;
    private Tap receiver;
    private Mlx5Device mlx5;

    @BeforeEach
    void openTaps() {
        sender = new Tap(open("mlx5_2", false));
        receiver = new Tap(open("mlx5_0", false));
        mlx5 = receiver.mlx5;
    }

    private FlowTable root() {
        return mlx5.openFlowDomain(FlowDomain.Type.RECEIVE).openTable(0);
    }

    private BiFunction<Integer, FlowMatch, FlowMatcher> matchers(boolean direct) {
        return direct
                ? root()::openMatcher
                : (priority, fields) -> mlx5.openFlowMatcher(FlowDomain.Type.RECEIVE, priority, fields);
    }

    private FlowRule onSending(FlowAction action) {
        FlowTable table = sender.mlx5.openFlowDomain(FlowDomain.Type.TRANSMIT).openTable(0);
        return table.openMatcher(0, any()).addRule(any(), action);
    }

    private FlowRule onReceiving(FlowAction action) {
        return root().openMatcher(0, any()).addRule(any(), action, toQueue(receiver.pair));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void rulesCountDropTagAndDeliverInOrderOfPriority(boolean direct) {
        var matchers = matchers(direct);
        FlowCounter counter = mlx5.openFlowCounter();
        matchers.apply(2, any()).addRule(any(), toQueue(receiver.pair));
        FlowMatcher ports = matchers.apply(1, DNS);
        FlowRule dropping = ports.addRule(DNS, count(counter), drop());
        ports.addRule(any().with(FlowField.UDP_DESTINATION_PORT, 7), tag(0xabcdef), toQueue(receiver.pair));
        ports.addRule(any().with(FlowField.UDP_DESTINATION_PORT, 9), miss());

        sender.send(udp(53, 60), tcp(53, 61), udp(7, 62), udp(9, 63), udp(53, 100));
        assertThat(receiver.received()).containsExactly(new Frame(tcp(53, 61), 0), new Frame(udp(7, 62), 0xabcdef));
        assertThat(counter.read()).isEqualTo(new FlowCounter.Totals(2, 160));

        dropping.close();
        sender.send(udp(53, 64));
        assertThat(receiver.received()).containsExactly(new Frame(udp(53, 64), 0));
        assertThat(counter.read().frames()).isEqualTo(2);
    }

    @ParameterizedTest
    @CsvSource({
        "SOURCE_MAC, 0x020000000001",
        "DESTINATION_MAC, 0x020000000002",
        "ETHER_TYPE, 0x800",
        "HAS_VLAN, 0",
        "IP_VERSION, 4",
        "IP_PROTOCOL, 17",
        "IP_DSCP, 0",
        "IP_FRAGMENT, 0",
        "IPV4_TTL, 64",
        "IPV4_SOURCE, 0x0a010203",
        "IPV4_DESTINATION, 0x0a090807",
        "UDP_SOURCE_PORT, 1000",
        "UDP_DESTINATION_PORT, 53"
    })
    void aFieldMatchesItsValueAndNoOther(FlowField field, long value) {
        FlowMatcher matcher = root().openMatcher(0, any().with(field, 0));
        matcher.addRule(any().with(field, value ^ 1), tag(1), toQueue(receiver.pair));
        matcher.addRule(any().with(field, value), tag(2), toQueue(receiver.pair));
        sender.send(udp(53, 60));
        assertThat(receiver.received()).containsExactly(new Frame(udp(53, 60), 2));
    }

    @Test
    void aPrefixTakesItsNetwork() {
        FlowMatch ours = any().withSource(InetAddress.ofLiteral("10.1.255.255"), 16);
        FlowMatcher matcher = root().openMatcher(0, ours);
        matcher.addRule(any().withSource(InetAddress.ofLiteral("10.0.2.3"), 16), drop());
        matcher.addRule(ours, toQueue(receiver.pair));
        sender.send(tcp(80, 60));
        assertThat(receiver.received()).containsExactly(new Frame(tcp(80, 60), 0));
    }

    @Test
    void editsChangeTheHeaders() {
        onSending(set(FlowField.DESTINATION_MAC, 0x0a0b_0c0d_0e0fL).then(add(FlowField.IPV4_TTL, -1)));
        onReceiving(set(FlowField.UDP_DESTINATION_PORT, 5353));
        sender.send(udp(53, 60));
        ByteBuffer frame = ByteBuffer.wrap(
                HexFormat.of().parseHex(receiver.received().getFirst().bytes()));
        assertThat(frame.getLong(0)).isEqualTo(0x0a0b_0c0d_0e0f_0200L);
        assertThat(frame.get(EthernetFrames.IP + 8)).isEqualTo((byte) 63);
        assertThat(frame.getShort(EthernetFrames.PORTS + 2)).isEqualTo((short) 5353);
    }

    @Test
    void framesGoIntoATunnelAndComeOut() {
        byte[] inner = tcp(80, 64);
        FlowRule wrapping = onSending(encapsulate(udp(4789, 50)));
        FlowRule plain = onReceiving(tag(0));
        sender.send(inner);
        assertThat(receiver.received().getFirst().bytes())
                .hasSize(2 * 114)
                .endsWith(HexFormat.of().formatHex(inner));

        plain.close();
        FlowRule unwrapping = onReceiving(decapsulate());
        sender.send(inner);
        assertThat(receiver.received()).containsExactly(new Frame(inner, 0));

        wrapping.close();
        unwrapping.close();
        onSending(encapsulatePacket(udp(4790, 50)));
        onReceiving(decapsulatePacket(Arrays.copyOf(inner, 14)));
        sender.send(inner);
        assertThat(receiver.received()).containsExactly(new Frame(inner, 0));
    }

    @Test
    void objectsCloseInAnyOrderAndTakeTheirRulesAlong() {
        Random random = new Random(5);
        int before = ModelControl.objects();
        for (int round = 0; round < 30; round++) {
            FlowDomain domain = mlx5.openFlowDomain(FlowDomain.Type.RECEIVE);
            FlowTable table = domain.openTable(0);
            FlowMatcher matcher =
                    round % 2 == 0 ? table.openMatcher(0, DNS) : mlx5.openFlowMatcher(FlowDomain.Type.RECEIVE, 0, DNS);
            FlowCounter counter = mlx5.openFlowCounter();
            QueuePair pair = receiver.end
                    .domain
                    .queuePair(QueuePair.Type.RAW_PACKET, receiver.end.queue)
                    .open();
            FlowRule rule = matcher.addRule(DNS, count(counter), toQueue(pair));
            List<Runnable> closers = new ArrayList<>(List.of(matcher::close, counter::close, pair::close));
            closers.get(random.nextInt(3)).run();
            assertThat(rule.lifetime.isOpen()).isFalse();
            closers.addAll(List.of(domain::close, table::close, rule::close));
            Collections.shuffle(closers, random);
            closers.forEach(Runnable::run);
            assertThat(ModelControl.objects()).isEqualTo(before);
        }
    }

    @Test
    void aRefusalAtAnyCallLeavesNothingBehind() {
        FlowTable table = root();
        int before = ModelControl.objects();
        AtomicInteger failures = new AtomicInteger();
        int refusals = ModelControl.refuseEachCallInTurn(() -> {
            try (FlowCounter counter = mlx5.openFlowCounter();
                    FlowMatcher direct = table.openMatcher(0, DNS);
                    FlowMatcher plain = mlx5.openFlowMatcher(FlowDomain.Type.RECEIVE, 1, DNS)) {
                int opened = ModelControl.objects();
                try (var _ = direct.addRule(DNS, decapsulate(), set(FlowField.IP_DSCP, 1), count(counter), drop());
                        var _ = plain.addRule(DNS, count(counter), toQueue(receiver.pair))) {
                    assertThat(ModelControl.objects()).isEqualTo(opened + 4);
                } finally {
                    assertThat(ModelControl.objects()).isEqualTo(opened);
                }
            } catch (VerbsException refused) {
                failures.incrementAndGet();
            }
            assertThat(ModelControl.objects()).isEqualTo(before);
        });
        assertThat(refusals).isEqualTo(7);
        assertThat(failures).as("failures in both rounds").hasValue(2 * refusals);
    }

    @Test
    void misuseIsExplained() {
        FlowTable table = root();
        FlowMatcher matcher = table.openMatcher(0, DNS);
        FlowCounter foreign = sender.mlx5.openFlowCounter();
        refuses(() -> matcher.addRule(any(), drop()), "same fields and bits as its matcher");
        refuses(() -> matcher.addRule(DNS), "number of actions");
        refuses(() -> matcher.addRule(DNS, drop(), tag(1)), "only a rule's last action");
        refuses(() -> matcher.addRule(DNS, toQueue(sender.pair)), "another open device");
        refuses(() -> matcher.addRule(DNS, count(foreign), drop()), "another open device");
        refuses(() -> table.openMatcher(1 << 16, DNS), "priority");
        refuses(() -> toTable(table), "root table");
        refuses(() -> sample(2, tag(1), table), "root table");
        refuses(() -> table.openMeter(new FlowMeter.Rates(1, 1, 0), FlowField.REGISTER_2), "root table");
        refuses(() -> toQueue(new End(receiver.end.domain).open(QueuePair.Type.UD).pair), "RAW_PACKET, not UD");
        refuses(() -> matchers(false).apply(0, DNS).addRule(DNS, popVlan(), drop()), "in a table of a FlowDomain");

        matcher.addRule(DNS, drop());
        assertThatThrownBy(() -> matcher.addRule(DNS, drop())).hasMessageContaining("no other rule has this match");
        FlowCounter closed = mlx5.openFlowCounter();
        closed.close();
        assertThatIllegalStateException().isThrownBy(closed::read).withMessage("the flow counter is closed");
        assertThatIllegalStateException().isThrownBy(() -> matcher.addRule(DNS, count(closed), drop()));
        table.close();
        assertThatIllegalStateException()
                .isThrownBy(() -> matcher.addRule(DNS, drop()))
                .withMessage("the flow matcher is closed");
    }

    @Test
    void withNoSoftwareSteeringTheRestIsRefusedAndNothingCrashes() {
        FlowDomain domain = mlx5.openFlowDomain(FlowDomain.Type.RECEIVE);
        FlowMatcher matcher = domain.openTable(0).openMatcher(0, DNS);
        DevxObject wrongKind = mlx5.createObject(Mailbox.command(MLX5_CMD_OP_ALLOC_FLOW_COUNTER, 16), 16);
        List<Runnable> unsupported = List.of(
                domain::sync,
                () -> domain.openTable(1),
                () -> matcher.addRule(DNS, toVport(1)),
                () -> matcher.addRule(DNS, toPort(1)),
                () -> matcher.addRule(DNS, popVlan(), drop()),
                () -> matcher.addRule(DNS, pushVlan(1, 1), drop()),
                () -> matcher.addRule(DNS, toAll(miss(), toQueue(receiver.pair))),
                () -> matcher.addRule(DNS, aso(wrongKind, 0, FlowAction.Aso.METER, FlowField.REGISTER_1), drop()));
        assertThat(unsupported)
                .allSatisfy(call -> assertThat(catchThrowableOfType(VerbsException.class, call::run))
                        .matches(VerbsException::isNotSupported));
        assertThatThrownBy(() -> matcher.addRule(DNS, toTir(wrongKind))).hasMessageContaining("of the right kind");
    }

    @Test
    void aDumpListsTheDomainAndItsTables() {
        FlowDomain domain = mlx5.openFlowDomain(FlowDomain.Type.RECEIVE);
        domain.reclaimDeviceMemory(true);
        List<String> empty = domain.dump().lines().toList();
        assertThat(empty.getFirst()).startsWith("3000,").contains("uverbs0");
        domain.openTable(0);
        assertThat(domain.dump().lines())
                .hasSize(empty.size() + 1)
                .last()
                .asString()
                .startsWith("3100,");
        domain.close();
        assertThatIllegalStateException().isThrownBy(domain::dump).withMessage("the flow domain is closed");
    }
}
