package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.examples.mlx5.DnsFilter;
import dev.verbena.lab.Child;
import dev.verbena.lab.EthernetFrames;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Model;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DnsFilterTest {
    /// Sends from another adapter of the model.
    static final class Sender {
        private Sender() {}

        public static void main(String[] arguments) {
            try (VerbsDevice device = Verbs.open("mlx5_2")) {
                ProtectionDomain domain = device.openProtectionDomain();
                CompletionQueue completions = device.completionQueue(8)
                        .channel(device.openCompletionChannel())
                        .open();
                QueuePair pair = domain.queuePair(QueuePair.Type.RAW_PACKET, completions)
                        .inlineSize(128)
                        .open();
                pair.modify(QueuePairAttributes.to(State.INIT).port(1));
                pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE));
                pair.modify(QueuePairAttributes.to(State.READY_TO_SEND));
                for (byte[] frame : List.of(
                        EthernetFrames.udp(53, 60),
                        EthernetFrames.udp(54, 61),
                        EthernetFrames.udp(53, 70),
                        EthernetFrames.tcp(53, 62))) {
                    assertThat(pair.sends()
                                    .send(0)
                                    .inline(MemorySegment.ofArray(frame), 0, frame.length)
                                    .post())
                            .isTrue();
                    assertThat(completions.await(Duration.ofSeconds(30), WorkCompletion::requireSuccess))
                            .isOne();
                }
            }
        }
    }

    @Test
    void dropsDnsOverUdpAndReceivesTheRest() {
        try (Model model = new Model("roce");
                Child filter = Child.start(model.inside(new Jvm().command(DnsFilter.class, "mlx5_0", 2)))) {
            assertThat(filter.readLine()).isEqualTo("filtering");
            Child.run(model.inside(new Jvm().command(Sender.class))).successfully();
            assertThat(filter.finish().successfully().lines())
                    .endsWith("received 61 bytes", "received 62 bytes", "dropped 2 frames of 130 bytes in all");
        }
    }
}
