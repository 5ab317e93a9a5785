package dev.verbena.core.blocking;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Totals;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.TotalsSnapshot;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.junit.jupiter.api.Test;

/// A fabric's totals, in the API and as an MBean.
class TotalsTest extends Pairs {
    @Test
    void whatAConnectionDidIsStillCountedWhenItHasEnded() throws Exception {
        Connection accepted = server.accept(LONG);
        client.send(new byte[100], LONG);
        accepted.receive(LONG);
        client.write(
                near.allocate(5000),
                0,
                client.remote(far.allocate(5000).share(Access.READ_WRITE).key()),
                0,
                5000,
                LONG);

        assertThat(near.totals().all()).isEqualTo(new TotalsSnapshot.Traffic(1, 1, 1, 100, 0, 0, 5000, 0));
        client.close();
        Totals totals = near.totals();
        assertThat(totals.all()).isEqualTo(new TotalsSnapshot.Traffic(1, 0, 1, 100, 0, 0, 5000, 0));
        assertThat(totals.transports()).isEqualTo(Map.of(transport, totals.all()));
        assertThat(totals.failures()).isEmpty();
        assertThat(far.totals().all().bytesReceived()).isEqualTo(100);
    }

    @Test
    void aSenderThatFindsNoRoomIsCountedAsStalled() {
        assertThatThrownBy(() -> {
                    while (true) {
                        client.send(new byte[60_000], Duration.ofMillis(50));
                    }
                })
                .hasMessageContaining("50 ms");

        assertThat(near.totals().transports().get(transport).stalls()).isPositive();
    }

    @Test
    void fallbacksAndFailuresAreCounted() throws Exception {
        String other = transport.equals("shm") ? "tcp" : "shm";
        try (Fabric choosy = Fabric.builder().transports(other, transport).open()) {
            choosy.connect(server.address()).close();
            choosy.connect(server.address()).close();
            InetSocketAddress address = server.address();
            server.close();
            assertThatThrownBy(() -> choosy.connect(address)).isInstanceOf(TransportException.class);

            Totals totals = choosy.totals();
            assertThat(totals.fallbacks()).hasSize(1).containsValue(2L);
            assertThat(totals.fallbacks().keySet()).allMatch(reason -> reason.startsWith(other + ": "));
            assertThat(totals.failures()).isEqualTo(Map.of(TransportException.Kind.UNREACHABLE, 1L));
        }
    }

    @Test
    void anOpenFabricHasAnMBean() throws Exception {
        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        client.send(new byte[12_345], LONG);
        ObjectName ours = null;
        while (ours == null) {
            Thread.sleep(20);
            for (ObjectName name : beans.queryNames(new ObjectName("dev.verbena:type=Fabric,*"), null)) {
                ours = beans.getAttribute(name, "bytes_sent").equals(12_345L) ? name : ours;
            }
        }

        assertThat(beans.getMBeanInfo(ours).getAttributes())
                .anyMatch(attribute -> attribute.getName().equals("transport/" + transport + "/messages_sent"));
        near.close();
        assertThat(beans.isRegistered(ours)).isFalse();
    }
}
