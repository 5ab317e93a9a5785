package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CFunction;

/// The port query of the vendor's own libmlx5, which no upstream header declares.
public final class VendorPort {
    public static final int MLX5DV_DEVX_PORT_VPORT = 1;
    public static final int MLX5DV_DEVX_PORT_VPORT_VHCA_ID = 1 << 1;
    public static final int MLX5DV_DEVX_PORT_ESW_OWNER_VHCA_ID = 1 << 2;
    public static final int MLX5DV_DEVX_PORT_VPORT_ICM_RX = 1 << 3;
    public static final int MLX5DV_DEVX_PORT_VPORT_ICM_TX = 1 << 4;
    public static final int MLX5DV_DEVX_PORT_MATCH_REG_C_0 = 1 << 5;

    /// Its struct is laid out as `mlx5dv_port`, but the flags differ, and on the way in they select the members.
    public static final CFunction mlx5dv_query_devx_port = Mlx5dv.MLX5.function(
            "int mlx5dv_query_devx_port(struct ibv_context *, uint32_t, struct mlx5dv_devx_port *)");

    private VendorPort() {}
}
