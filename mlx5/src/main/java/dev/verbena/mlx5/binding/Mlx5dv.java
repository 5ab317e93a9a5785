package dev.verbena.mlx5.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// libmlx5's device and DEVX functions.
public final class Mlx5dv {
    static final NativeLibrary MLX5 = new NativeLibrary(
            "mlx5",
            List.of("libmlx5.so.1", "libmlx5.so"),
            "install ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL)",
            Map.of());

    public static final CFunction mlx5dv_is_supported = MLX5.function("bool mlx5dv_is_supported(struct ibv_device *)");
    public static final CFunction mlx5dv_open_device =
            MLX5.function("struct ibv_context *mlx5dv_open_device(struct ibv_device *, struct mlx5dv_context_attr *)");
    public static final CFunction mlx5dv_query_device =
            MLX5.function("int mlx5dv_query_device(struct ibv_context *, struct mlx5dv_context *)");
    public static final CFunction mlx5dv_query_port =
            MLX5.function("int _mlx5dv_query_port(struct ibv_context *, uint32_t, struct mlx5dv_port *, size_t)");
    public static final CFunction mlx5dv_set_context_attr =
            MLX5.function("int mlx5dv_set_context_attr(struct ibv_context *, enum mlx5dv_set_ctx_attr_type, void *)");
    public static final CFunction mlx5dv_init_obj =
            MLX5.function("int mlx5dv_init_obj(struct mlx5dv_obj *, uint64_t)", "MLX5_1.2");

    public static final CFunction mlx5dv_devx_alloc_uar =
            MLX5.function("struct mlx5dv_devx_uar *mlx5dv_devx_alloc_uar(struct ibv_context *, uint32_t)");
    public static final CFunction mlx5dv_devx_free_uar =
            MLX5.function("void mlx5dv_devx_free_uar(struct mlx5dv_devx_uar *)");
    public static final CFunction mlx5dv_devx_umem_reg = MLX5.function(
            "struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg(struct ibv_context *, void *, size_t, uint32_t)");
    public static final CFunction mlx5dv_devx_umem_reg_ex = MLX5.function(
            "struct mlx5dv_devx_umem *mlx5dv_devx_umem_reg_ex(struct ibv_context *, struct mlx5dv_devx_umem_in *)");
    public static final CFunction mlx5dv_devx_umem_dereg =
            MLX5.function("int mlx5dv_devx_umem_dereg(struct mlx5dv_devx_umem *)");
    public static final CFunction mlx5dv_devx_query_eqn =
            MLX5.function("int mlx5dv_devx_query_eqn(struct ibv_context *, uint32_t, uint32_t *)");

    public static final CFunction mlx5dv_devx_general_cmd =
            MLX5.function("int mlx5dv_devx_general_cmd(struct ibv_context *, const void *, size_t, void *, size_t)");
    public static final CFunction mlx5dv_devx_obj_create = MLX5.function(
            "struct mlx5dv_devx_obj *mlx5dv_devx_obj_create(struct ibv_context *, const void *, size_t, void *, size_t)");
    public static final CFunction mlx5dv_devx_obj_modify =
            MLX5.function("int mlx5dv_devx_obj_modify(struct mlx5dv_devx_obj *, const void *, size_t, void *, size_t)");
    public static final CFunction mlx5dv_devx_obj_query =
            MLX5.function("int mlx5dv_devx_obj_query(struct mlx5dv_devx_obj *, const void *, size_t, void *, size_t)");
    public static final CFunction mlx5dv_devx_obj_destroy =
            MLX5.function("int mlx5dv_devx_obj_destroy(struct mlx5dv_devx_obj *)");
    public static final CFunction mlx5dv_devx_qp_modify =
            MLX5.function("int mlx5dv_devx_qp_modify(struct ibv_qp *, const void *, size_t, void *, size_t)");
    public static final CFunction mlx5dv_devx_qp_query =
            MLX5.function("int mlx5dv_devx_qp_query(struct ibv_qp *, const void *, size_t, void *, size_t)");

    public static final CFunction mlx5dv_devx_create_cmd_comp =
            MLX5.function("struct mlx5dv_devx_cmd_comp *mlx5dv_devx_create_cmd_comp(struct ibv_context *)");
    public static final CFunction mlx5dv_devx_destroy_cmd_comp =
            MLX5.function("void mlx5dv_devx_destroy_cmd_comp(struct mlx5dv_devx_cmd_comp *)");
    public static final CFunction mlx5dv_devx_obj_query_async = MLX5.function(
            "int mlx5dv_devx_obj_query_async(struct mlx5dv_devx_obj *, const void *, size_t, size_t, uint64_t, struct mlx5dv_devx_cmd_comp *)");
    public static final CFunction mlx5dv_devx_get_async_cmd_comp = MLX5.function(
            "int mlx5dv_devx_get_async_cmd_comp(struct mlx5dv_devx_cmd_comp *, struct mlx5dv_devx_async_cmd_hdr *, size_t)");

    public static final CFunction mlx5dv_devx_create_event_channel = MLX5.function(
            "struct mlx5dv_devx_event_channel *mlx5dv_devx_create_event_channel(struct ibv_context *, enum mlx5dv_devx_create_event_channel_flags)");
    public static final CFunction mlx5dv_devx_destroy_event_channel =
            MLX5.function("void mlx5dv_devx_destroy_event_channel(struct mlx5dv_devx_event_channel *)");
    public static final CFunction mlx5dv_devx_subscribe_devx_event = MLX5.function(
            "int mlx5dv_devx_subscribe_devx_event(struct mlx5dv_devx_event_channel *, struct mlx5dv_devx_obj *, uint16_t, uint16_t *, uint64_t)");
    public static final CFunction mlx5dv_devx_subscribe_devx_event_fd = MLX5.function(
            "int mlx5dv_devx_subscribe_devx_event_fd(struct mlx5dv_devx_event_channel *, int, struct mlx5dv_devx_obj *, uint16_t)");
    public static final CFunction mlx5dv_devx_get_event = MLX5.function(
            "ssize_t mlx5dv_devx_get_event(struct mlx5dv_devx_event_channel *, struct mlx5dv_devx_async_event_hdr *, size_t)");

    public static NativeLibrary library() {
        return MLX5;
    }

    private Mlx5dv() {}
}
