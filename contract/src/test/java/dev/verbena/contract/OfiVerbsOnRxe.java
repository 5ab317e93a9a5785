package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.Server;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/// The whole suite runs on libfabric's real `verbs` provider only with `--all`, so CI has this much of it.
class OfiVerbsOnRxe {
    @Test
    void aConnectionCarriesARequestAndARead() throws InterruptedException {
        Duration timeout = Duration.ofMinutes(2);
        try (Fabric fabric = Contract.patient().transports("ofi:verbs").open();
                Server server = fabric.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Connection client = fabric.connect(server.address())) {
            Region shared = fabric.allocate(64);
            shared.segment().setString(0, "over rxe");
            byte[] key = shared.share(Access.READ).key();
            server.start((_, _) -> key);
            Region copy = fabric.allocate(64);

            client.read(copy, 0, client.remote(client.call(new byte[0], timeout)), 0, 64, timeout);

            assertThat(copy.segment().getString(0)).isEqualTo("over rxe");
        }
    }
}
