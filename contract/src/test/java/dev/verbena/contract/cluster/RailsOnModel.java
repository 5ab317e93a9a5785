package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.lab.ModelControl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/// Two rails between the model's devices.
class RailsOnModel extends OnCluster {
    private static final int COPY = 64_000_000;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void eachOfTwoRailsCarriesHalfOfACopy(boolean writes) {
        Ends ends = open("mlx5_0,mlx5_2", "mlx5_1,mlx5_7").connect();
        Region here = ends.near.allocate(COPY);
        Region there = ends.far.allocate(COPY);
        (writes ? here : there).segment().fill((byte) 7);
        RemoteRegion remote = ends.share(there);
        Endpoint client = ends.client.endpoint;

        ends.complete(
                () -> writes ? client.write(here, 0, remote, 0, COPY, 0) : client.read(here, 0, remote, 0, COPY, 0));

        assertThat(here.segment().mismatch(there.segment())).isEqualTo(-1);
        assertThat(client.counters().rails())
                .extracting(rail -> rail.lane().device())
                .containsExactly("mlx5_0", "mlx5_2");
        assertThat(client.counters().rails())
                .allSatisfy(rail -> assertThat(100.0 * rail.bytes() / COPY).isBetween(45.0, 55.0));
        assertThat(ends.near.totals().rails())
                .containsOnlyKeys(transport + " mlx5_0:1", transport + " mlx5_2:1")
                .allSatisfy((_, rail) ->
                        assertThat(100.0 * rail.bytesTransferred() / COPY).isBetween(45.0, 55.0));
    }

    @Test
    void aRailThatGoesDownLosesNothingUnlessItHasTheMessages() {
        RailLoss loss = new RailLoss(
                open("mlx5_0,mlx5_2", "mlx5_1,mlx5_7"),
                device -> ModelControl.setPort(Integer.parseInt(device.substring("mlx5_".length())), false));

        for (int seed = 0; seed < 10; seed++) {
            loss.ofTheMemoryRail(seed);
            ModelControl.setPort(true);
        }
        loss.ofTheMessageRail(0);
    }

    @Test
    void theDmaEnginesOfTwoAdaptersAreRailsToo() {
        Ends ends = open(Ends.on("gga," + transport, "mlx5_0,mlx5_2"), Ends.on("gga," + transport, "mlx5_3,mlx5_1"))
                .connect();

        ends.write(1 << 20);

        assertThat(ends.client.endpoint.counters().rails()).hasSize(2).allSatisfy(rail -> {
            assertThat(rail.lane().transport()).isEqualTo("gga");
            assertThat(rail.bytes()).isPositive();
        });
    }
}
