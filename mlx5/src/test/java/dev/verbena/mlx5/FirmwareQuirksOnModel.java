package dev.verbena.mlx5;

import static dev.verbena.mlx5.Ifc.MLX5_CMD_OP_QUERY_QP;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.Ifc.qpc;
import dev.verbena.mlx5.Ifc.query_qp_in;
import dev.verbena.mlx5.Ifc.query_qp_out;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.internal.Internals;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/// The direct path on firmware that differs from the model's usual one.
class FirmwareQuirksOnModel extends OnModel {
    @AfterEach
    void endQuirks() {
        ModelControl.setQuirks("");
    }

    @Test
    void aDeviceWithOnlyARealTimeClockTakesOurQueuePairs() {
        ModelControl.setQuirks("real_time");
        End end = new End(domain(true)).open(QueuePair.Type.RC).toItself();

        end.write(7).post();

        assertThat(end.success().token()).isEqualTo(7);
    }

    @Test
    void connectionsTakeTurnsOnTheBondedPortsOfRoce() {
        ModelControl.setQuirks("bond");
        ProtectionDomain domain = domain(true);

        List<Long> ports = Stream.generate(() ->
                        bondedPortOf(new End(domain).open(QueuePair.Type.RC).toItself().pair))
                .limit(4)
                .toList();

        assertThat(ports).isEqualTo(ModelControl.isRoce() ? List.of(1L, 2L, 1L, 2L) : List.of(0L, 0L, 0L, 0L));
    }

    private static long bondedPortOf(QueuePair pair) {
        Mailbox query = Mailbox.command(MLX5_CMD_OP_QUERY_QP, query_qp_in.SIZE).set(query_qp_in.qpn, pair.number());
        return Devx.run(
                        Mlx5dv.mlx5dv_devx_obj_query,
                        Internals.get().handleOf(pair).address(),
                        query,
                        query_qp_out.SIZE)
                .part(query_qp_out.qpc)
                .get(qpc.lag_tx_port_affinity);
    }
}
