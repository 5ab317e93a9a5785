package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_ESW_OWNER_VHCA_ID;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_VPORT;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_VPORT_REG_C0;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_RX;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_TX;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_QUERY_PORT_VPORT_VHCA_ID;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_ESW_OWNER_VHCA_ID;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_MATCH_REG_C_0;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_VPORT;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_VPORT_ICM_RX;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_VPORT_ICM_TX;
import static dev.verbena.mlx5.binding.VendorPort.MLX5DV_DEVX_PORT_VPORT_VHCA_ID;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_port;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.binding.VendorPort;
import dev.verbena.verbs.internal.Calls;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/// A port's place in the adapter's embedded switch. Outside switchdev mode it has none. Immutable.
public final class Mlx5Port {
    private final OptionalInt vport;
    private final OptionalInt vhcaId;
    private final OptionalInt switchOwnerVhcaId;
    private final OptionalLong receiveSteeringAddress;
    private final OptionalLong sendSteeringAddress;
    private final OptionalInt metadata;
    private final int metadataMask;

    /// Takes the flags that say which members are valid, in the members' order.
    private Mlx5Port(long struct, int... flags) {
        vport = narrow(struct, flags[0], mlx5dv_port.vport);
        vhcaId = narrow(struct, flags[1], mlx5dv_port.vport_vhca_id);
        switchOwnerVhcaId = narrow(struct, flags[2], mlx5dv_port.esw_owner_vhca_id);
        receiveSteeringAddress = wide(struct, flags[3], mlx5dv_port.vport_steering_icm_rx);
        sendSteeringAddress = wide(struct, flags[4], mlx5dv_port.vport_steering_icm_tx);
        metadata = narrow(struct, flags[5], mlx5dv_port.reg_c0$value);
        metadataMask = narrow(struct, flags[5], mlx5dv_port.reg_c0$mask).orElse(0);
    }

    static Mlx5Port query(long context, int port) {
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(mlx5dv_port.ROOM);
            if (!VendorPort.mlx5dv_query_devx_port.exists()) {
                Calls.run(Mlx5dv.mlx5dv_query_port, context, port, struct, mlx5dv_port.SIZE);
                return new Mlx5Port(
                        struct,
                        MLX5DV_QUERY_PORT_VPORT,
                        MLX5DV_QUERY_PORT_VPORT_VHCA_ID,
                        MLX5DV_QUERY_PORT_ESW_OWNER_VHCA_ID,
                        MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_RX,
                        MLX5DV_QUERY_PORT_VPORT_STEERING_ICM_TX,
                        MLX5DV_QUERY_PORT_VPORT_REG_C0);
            }
            int[] flags = {
                MLX5DV_DEVX_PORT_VPORT,
                MLX5DV_DEVX_PORT_VPORT_VHCA_ID,
                MLX5DV_DEVX_PORT_ESW_OWNER_VHCA_ID,
                MLX5DV_DEVX_PORT_VPORT_ICM_RX,
                MLX5DV_DEVX_PORT_VPORT_ICM_TX,
                MLX5DV_DEVX_PORT_MATCH_REG_C_0
            };
            mlx5dv_port.flags.set(struct, IntStream.of(flags).sum());
            Calls.run(VendorPort.mlx5dv_query_devx_port, context, port, struct);
            return new Mlx5Port(struct, flags);
        }
    }

    public OptionalInt vport() {
        return vport;
    }

    /// Returns the number of the function behind the virtual port.
    public OptionalInt vhcaId() {
        return vhcaId;
    }

    public OptionalInt switchOwnerVhcaId() {
        return switchOwnerVhcaId;
    }

    public OptionalLong receiveSteeringAddress() {
        return receiveSteeringAddress;
    }

    public OptionalLong sendSteeringAddress() {
        return sendSteeringAddress;
    }

    /// Returns what register C0 holds, under [#metadataMask], for packets from this port.
    public OptionalInt metadata() {
        return metadata;
    }

    public int metadataMask() {
        return metadataMask;
    }

    @Override
    public String toString() {
        return "Mlx5Port[vport=" + vport()
                + ", vhcaId=" + vhcaId()
                + ", switchOwnerVhcaId=" + switchOwnerVhcaId()
                + ", receiveSteeringAddress=" + receiveSteeringAddress()
                + ", sendSteeringAddress=" + sendSteeringAddress()
                + ", metadata=" + metadata()
                + ", metadataMask=" + metadataMask() + "]";
    }

    private static OptionalInt narrow(long struct, int flag, CField member) {
        return wide(struct, flag, member).stream()
                .mapToInt(value -> (int) value)
                .findFirst();
    }

    private static OptionalLong wide(long struct, int flag, CField member) {
        return (mlx5dv_port.flags.get(struct) & flag) == 0 ? OptionalLong.empty() : OptionalLong.of(member.get(struct));
    }
}
