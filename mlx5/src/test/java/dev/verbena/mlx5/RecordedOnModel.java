package dev.verbena.mlx5;

import static dev.verbena.mlx5.FlowAction.add;
import static dev.verbena.mlx5.FlowAction.aso;
import static dev.verbena.mlx5.FlowAction.copy;
import static dev.verbena.mlx5.FlowAction.count;
import static dev.verbena.mlx5.FlowAction.decapsulate;
import static dev.verbena.mlx5.FlowAction.decapsulatePacket;
import static dev.verbena.mlx5.FlowAction.drop;
import static dev.verbena.mlx5.FlowAction.encapsulate;
import static dev.verbena.mlx5.FlowAction.encapsulatePacket;
import static dev.verbena.mlx5.FlowAction.meter;
import static dev.verbena.mlx5.FlowAction.miss;
import static dev.verbena.mlx5.FlowAction.popVlan;
import static dev.verbena.mlx5.FlowAction.pushServiceVlan;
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

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.RawMemory;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/// What the model cannot carry, on `recording_mlx5.c`. Each line is a call with its arguments, in C's order.
class RecordedOnModel extends OnModel {
    private static final NativeLibrary STAND_IN = Mlx5dv.library();
    private static final CFunction TAKE = STAND_IN.function("const char *recording_take(void)");
    private static final CFunction RESTART = STAND_IN.function("void recording_restart(int)");
    private static final CFunction ALIVE = STAND_IN.function("int recording_alive(void)");
    private static final byte[] HEADER = HexFormat.of().parseHex("0102030405060708090a0b0c0d0e");
    private static final FlowMeter.Rates RATES = new FlowMeter.Rates(125_000_000, 1000, 255);

    private End end;
    private Mlx5Device mlx5;
    private FlowDomain domain;
    private FlowTable next;
    private FlowMatcher matcher;

    /// Makes domain1, table2 with matcher4, and table3.
    @BeforeEach
    void openTables() {
        end = new End(domain(false));
        mlx5 = Mlx5Device.of(end.domain.device());
        RESTART.call(0);
        domain = mlx5.openFlowDomain(FlowDomain.Type.SWITCH);
        FlowTable table = domain.openTable(1);
        next = domain.openTable(70_000);
        matcher = table.openMatcher(65_535, any());
        assertThat(calls())
                .containsExactly(
                        "domain mlx5_0 2 = domain1",
                        "table domain1 1 = table2",
                        "table domain1 70000 = table3",
                        "matcher table2 65535 0 320{ } = matcher4");
    }

    @AfterEach
    void everythingIsDestroyed() {
        end.domain.device().close();
        assertThat(ALIVE.call()).isZero();
    }

    private static List<String> calls() {
        return RawMemory.getString(TAKE.call()).lines().toList();
    }

    /// Returns the calls that make a rule's actions, which are numbered from 1.
    private List<String> callsFor(FlowAction... actions) {
        RESTART.call(0);
        try (var _ = matcher.addRule(any(), actions)) {
            List<String> calls = calls();
            assertThat(calls.getLast()).startsWith("rule matcher4 320{ } action");
            return calls.subList(0, calls.size() - 1);
        }
    }

    private void makes(FlowAction action, String call) {
        assertThat(callsFor(action)).containsExactly(call + " = action1");
    }

    private static String pointer(Resource object) {
        return "0x" + Long.toHexString(object.handle);
    }

    /// The stand-in takes any DEVX object for a TIR or an ASO object.
    private DevxObject someObject() {
        return mlx5.createObject(Mailbox.command(MLX5_CMD_OP_ALLOC_FLOW_COUNTER, 16), 16);
    }

    @Test
    void domains() {
        domain.sync();
        domain.reclaimDeviceMemory(true);
        domain.reclaimDeviceMemory(false);
        mlx5.openFlowDomain(FlowDomain.Type.RECEIVE);
        mlx5.openFlowDomain(FlowDomain.Type.TRANSMIT);
        assertThat(calls())
                .containsExactly(
                        "sync domain1 7",
                        "reclaim domain1 1",
                        "reclaim domain1 0",
                        "domain mlx5_0 0 = domain5",
                        "domain mlx5_0 1 = domain6");
    }

    @Test
    void aMatchSpansTheSections() {
        FlowMatch match = any().with(FlowField.VXLAN_ID, 0x123456)
                .withInner(any().with(FlowField.VLAN_ID, 5))
                .with(FlowField.REGISTER_7, 1, 3);
        next.openMatcher(3, match).addRule(match, tag(9), drop());
        next.openMatcher(4, any().with(FlowField.ICMP_CODE, 0));
        assertThat(calls())
                .containsExactly(
                        "matcher table3 3 15 320{ 16:ff 84:ff 85:ff 86:ff 142:0f 143:ff 211:03 } = matcher5",
                        "tag 9 = action6",
                        "drop = action7",
                        "rule matcher5 320{ 16:11 84:12 85:34 86:56 143:05 211:01 } action6 action7 = rule8",
                        "matcher table3 4 17 320{ 16:ff 289:ff } = matcher9");
    }

    @Test
    void destinationsAndTags() {
        QueuePair pair =
                end.domain.queuePair(QueuePair.Type.RAW_PACKET, end.queue).open();
        FlowCounter counter = mlx5.openFlowCounter();
        DevxObject tir = someObject();
        makes(miss(), "default_miss");
        makes(count(counter), "flow_counter " + pointer(counter) + " 0");
        makes(toQueue(pair), "dest_ibv_qp " + pair.number());
        makes(toTir(tir), "dest_devx_tir " + pointer(tir));
        makes(toTable(next), "dest_table table3");
        makes(toVport(0xFFFF), "dest_vport domain1 65535");
        makes(toPort(2), "dest_ib_port domain1 2");
        makes(popVlan(), "pop_vlan");
        makes(pushVlan(0x123, 5), "push_vlan domain1 8100a123");
        makes(pushServiceVlan(0xFFF, 0), "push_vlan domain1 88a80fff");
    }

    @Test
    void editsAndTunnels() {
        makes(
                set(FlowField.SOURCE_MAC, 0x0102_0304_0506L).then(set(FlowField.VLAN_ID, 7)),
                "modify_header domain1 0 1001000001020304 1002001000000506 1017000c00000007");
        makes(add(FlowField.IPV6_HOP_LIMIT, -1), "modify_header domain1 0 20470000000000ff");
        makes(copy(FlowField.REGISTER_2, FlowField.IP_DSCP), "modify_header domain1 0 3053000600060000");
        makes(
                copy(FlowField.SOURCE_MAC, FlowField.DESTINATION_MAC),
                "modify_header domain1 0 3001000000040000 3002001000050000");
        String header = " 14 0102030405060708090a0b0c0d0e";
        makes(decapsulate(), "packet_reformat domain1 0 0 0 null");
        makes(encapsulate(HEADER), "packet_reformat domain1 0 1" + header);
        makes(decapsulatePacket(HEADER), "packet_reformat domain1 0 2" + header);
        makes(encapsulatePacket(HEADER), "packet_reformat domain1 0 3" + header);
    }

    @Test
    void arraysAndSamplers() {
        assertThat(callsFor(toAll(toVport(1), encapsulate(HEADER).then(toVport(2)), toTable(next))))
                .containsExactly(
                        "dest_vport domain1 1 = action1",
                        "dest_vport domain1 2 = action2",
                        "packet_reformat domain1 0 1 14 0102030405060708090a0b0c0d0e = action3",
                        "dest_table table3 = action4",
                        "dest_array domain1 action1 ( action3 action2 ) action4 = action5");
        assertThat(callsFor(sample(100, tag(4).then(miss()), next)))
                .containsExactly(
                        "tag 4 = action1",
                        "default_miss = action2",
                        "flow_sampler table3 100 action1 action2 0000000000000000 = action3");
    }

    @ParameterizedTest
    @CsvSource({
        "READ_FIRST_HIT, 0",
        "SET_FIRST_HIT, 1",
        "METER_RED, 1",
        "METER_YELLOW, 2",
        "METER_GREEN, 4",
        "METER, 8",
        "TRACK_INITIATOR, 1",
        "TRACK_RESPONDER, 2"
    })
    void asoOperations(FlowAction.Aso operation, int flags) {
        DevxObject object = someObject();
        makes(
                aso(object, 77, operation, FlowField.REGISTER_5),
                "aso domain1 " + pointer(object) + " 77 " + flags + " 5");
        refuses(() -> aso(object, 0, operation, FlowField.REGISTER_2), "REGISTER_1, 3 or 5");
    }

    @Test
    void meters() {
        FlowMeter meter = next.openMeter(RATES, FlowField.REGISTER_3);
        matcher.addRule(any(), meter(meter));
        meter.setActive(false);
        meter.setRates(new FlowMeter.Rates(255_000_000_000L, 257, 0));
        meter.close();
        // 250 * 2^2 bytes, 128 * 10^9 / 2^10 a second and 255 bytes. Then 129 * 2^1, 255 * 10^9 and none.
        String first = "e00000000000000002fa0a800000000000ff0000" + "00".repeat(12);
        String second = "e000000000000000018100ff" + "00".repeat(20);
        assertThat(calls())
                .containsExactly(
                        "flow_meter table3 1 3 " + first + " = action5",
                        "rule matcher4 320{ } action5 = rule6",
                        "modify_flow_meter action5 table3 0 3 " + first + " 1",
                        "modify_flow_meter action5 table3 0 3 " + second + " 14",
                        "destroy rule6",
                        "destroy action5");
        assertThatIllegalStateException().isThrownBy(() -> meter.setActive(true));
        refuses(() -> next.openMeter(RATES, FlowField.VLAN_ID), "not one of REGISTER_0");
    }

    @Test
    void equalActionsAreSharedButNeverBetweenARootTableAndAnother() {
        FlowRule first = matcher.addRule(any(), set(FlowField.IP_DSCP, 1));
        FlowRule second = matcher.addRule(any(), set(FlowField.IP_DSCP, 1));
        domain.openTable(0).openMatcher(0, any()).addRule(any(), set(FlowField.IP_DSCP, 1));
        assertThat(calls())
                .filteredOn(call -> call.startsWith("modify_header"))
                .containsExactly(
                        "modify_header domain1 0 1006000600000001 = action5",
                        "modify_header domain1 1 1006000600000001 = action10");
        first.close();
        second.close();
        assertThat(calls()).containsExactly("destroy rule6", "destroy rule7", "destroy action5");
    }

    @Test
    void closingATableClosesTheRulesThatLeadToIt() {
        matcher.addRule(any(), toTable(next));
        next.openMatcher(0, any());
        var _ = calls();
        next.close();
        assertThat(calls()).containsExactly("destroy matcher7", "destroy rule6", "destroy action5", "destroy table3");
    }

    @Test
    void onlyAHigherTableOfTheSameDomainCanFollow() {
        refuses(() -> matcher.addRule(any(), toTable(domain.openTable(1))), "only to a higher level");
        FlowTable foreign = mlx5.openFlowDomain(FlowDomain.Type.RECEIVE).openTable(1);
        FlowMeter meter = foreign.openMeter(RATES, FlowField.REGISTER_3);
        for (FlowAction action :
                List.of(toTable(foreign), meter(meter), sample(2, miss(), foreign), toAll(miss(), toTable(foreign)))) {
            refuses(() -> matcher.addRule(any(), action), "another flow domain");
        }
    }

    @Test
    void aRefusalAtAnyCallLeavesNothingBehind() {
        FlowAction actions =
                popVlan().then(toAll(toTable(next), encapsulate(HEADER).then(toVport(2))));
        for (int nth = 1; nth <= 6; nth++) {
            RESTART.call(nth);
            assertThatThrownBy(() -> matcher.addRule(any(), actions)).isInstanceOf(VerbsException.class);
            assertThat(ALIVE.call()).isEqualTo(4);
        }
        RESTART.call(7);
        matcher.addRule(any(), actions);
        assertThat(ALIVE.call()).isEqualTo(10);
    }

    @Test
    void queueFeaturesAndRateLimits() {
        CompletionQueue.Builder queue = end.domain.device().completionQueue(5);
        mlx5.openWith(queue, CompletionFeature.PADDED_ENTRIES);
        mlx5.openWith(queue, CompletionFeature.COMPRESSED_WITH_HASHES);
        CompletionQueue compressed = mlx5.openWith(queue, CompletionFeature.COMPRESSED_WITH_CHECKSUMS);
        assertThatThrownBy(() -> compressed.poll(end)).hasMessageContaining("ringOf");
        for (PairFeature feature : PairFeature.values()) {
            mlx5.openWith(end.domain.queuePair(feature.neededType(), end.queue), feature);
        }
        mlx5.rateLimit(0xfedc_ba98L)
                .burst(0x1234)
                .typicalPacketSize(0x5dc)
                .dedicated()
                .open();
        assertThat(calls())
                .containsExactly(
                        "create_cq 5 6 0 1 128",
                        "create_cq 5 1 1 1 128",
                        "create_cq 5 1 2 1 128",
                        "create_qp 2 5 8 2",
                        "create_qp 2 1 40 0",
                        "create_qp 8 1 9 0",
                        "create_qp 8 1 10 0",
                        "create_qp 8 1 12 0",
                        "pp_alloc 1 fedcba9800001234000005dc" + "00".repeat(36));
    }
}
