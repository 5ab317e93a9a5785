package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/// Kernel devices joined by cables of their own: `near0` to `far0`, and `near1` to `far1`.
public class ClusterOnRxe {
    private static void shell(String script) {
        Child.run(List.of("sh", "-ec", script)).successfully();
    }

    @BeforeAll
    static void layCables() {
        shell("""
for i in all default; do
  cd /proc/sys/net/ipv4/conf/$i; echo 1 >accept_local; echo 0 >rp_filter; echo 1 >arp_ignore
done
for i in 0 1; do
  ip link add near$i mtu 9000 type veth peer far$i mtu 9000
  ip address add 198.18.$i.1/24 dev near$i; ip address add 198.18.$i.2/24 dev far$i
  for end in near$i far$i; do ip link set $end up; rdma link add $end type rxe netdev $end; done
done
""");
    }

    @AfterAll
    static void removeCables() {
        shell("for i in 0 1; do rdma link delete near$i; rdma link delete far$i; ip link delete near$i; done");
    }

    /// Starting a process takes too long to hit a point of a copy, so one `ip` takes all the commands.
    @Test
    @Timeout(value = 14, unit = TimeUnit.MINUTES)
    void aLinkThatIsTakenDownInMidCopyLosesNothingUnlessItHasTheMessages() {
        try (Child ip = Child.start(List.of("ip", "-batch", "-"));
                Ends ends = new Ends(Ends.on("verbs", "near0,near1"), Ends.on("verbs", "far0,far1"))) {
            RailLoss loss = new RailLoss(ends, device -> ip.writeLine("link set " + device + " down"));
            for (int seed = 0;
                    seed < Integer.getInteger("verbena.lab.rails.points", Lab.isExhaustive() ? 100 : 3);
                    seed++) {
                loss.ofTheMemoryRail(seed);
                bringUp(ip, ends);
            }
            loss.ofTheMessageRail(0);
            bringUp(ip, ends);
        }
    }

    private static void bringUp(Child ip, Ends ends) {
        ip.writeLine("link set near0 up");
        ip.writeLine("link set near1 up");
        for (String name : List.of("near0", "near1", "far0", "far1")) {
            try (VerbsDevice device = Verbs.open(name)) {
                ends.until(() -> device.port(1).isActive() && device.gid(1, 1).isPresent());
            }
        }
    }

    @Test
    void aPeerThatDoesNotAnswerForItsAddressIsNamed() {
        try (Ends ends = new Ends(Ends.on("verbs,tcp", "near0"), Ends.on("verbs,tcp", "far1"))) {
            assertThat(ends.transport()).isEqualTo("tcp");
            assertThat(ends.client.endpoint.passedOver().get("verbs"))
                    .contains("nobody answers 198.18.1.2 for 198.18.0.1");
        }
    }

    @Test
    void theMemlockLimitDoesNotBindAProcessThatMayLockMemory() {
        String limit = "prlimit --pid " + ProcessHandle.current().pid() + " --memlock=";
        shell(limit + "65536:");
        try (VerbsDevice device = Verbs.open("rxe0")) {
            assertThat(device.openProtectionDomain().allocate(1 << 20).size()).isEqualTo(1 << 20);
            assertThat(Verbs.memlockLimit()).isEmpty();
        } finally {
            shell(limit + "unlimited:");
        }
    }
}
