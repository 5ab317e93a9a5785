package dev.verbena.verbs.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// libibverbs's exported functions. Those that have an older twin are pinned to the current one.
public final class Ibverbs {
    private static final NativeLibrary IBVERBS = new NativeLibrary(
            "ibverbs",
            List.of("libibverbs.so.1", "libibverbs.so"),
            "install libibverbs1 and ibverbs-providers (Debian, Ubuntu) or libibverbs (Fedora, RHEL)",
            // Otherwise libmlx5's poll copies small messages to their buffers with the processor, which crashes
            // on a region that is closed, is a GPU's, or has an iova of its own.
            Map.of("MLX5_SCATTER_TO_CQE", "0"));

    public static final CFunction ibv_fork_init = IBVERBS.function("int ibv_fork_init(void)");
    public static final CFunction ibv_get_device_list =
            IBVERBS.function("struct ibv_device **ibv_get_device_list(int *)", "IBVERBS_1.1");
    public static final CFunction ibv_free_device_list =
            IBVERBS.function("void ibv_free_device_list(struct ibv_device **)", "IBVERBS_1.1");
    public static final CFunction ibv_get_device_name =
            IBVERBS.function("const char *ibv_get_device_name(struct ibv_device *)", "IBVERBS_1.1");
    public static final CFunction ibv_get_device_guid =
            IBVERBS.function("__be64 ibv_get_device_guid(struct ibv_device *)", "IBVERBS_1.1");
    public static final CFunction ibv_get_device_index =
            IBVERBS.function("int ibv_get_device_index(struct ibv_device *)");
    public static final CFunction ibv_open_device =
            IBVERBS.function("struct ibv_context *ibv_open_device(struct ibv_device *)", "IBVERBS_1.1");
    public static final CFunction ibv_close_device =
            IBVERBS.function("int ibv_close_device(struct ibv_context *)", "IBVERBS_1.1");
    public static final CFunction ibv_query_device =
            IBVERBS.function("int ibv_query_device(struct ibv_context *, struct ibv_device_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_query_port = IBVERBS.function(
            "int ibv_query_port(struct ibv_context *, uint8_t, struct _compat_ibv_port_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_query_gid =
            IBVERBS.function("int ibv_query_gid(struct ibv_context *, uint8_t, int, union ibv_gid *)", "IBVERBS_1.1");
    public static final CFunction ibv_query_gid_ex = IBVERBS.function(
            "int _ibv_query_gid_ex(struct ibv_context *, uint32_t, uint32_t, struct ibv_gid_entry *, uint32_t, size_t)");
    public static final CFunction ibv_query_pkey =
            IBVERBS.function("int ibv_query_pkey(struct ibv_context *, uint8_t, int, __be16 *)", "IBVERBS_1.1");
    public static final CFunction ibv_get_async_event =
            IBVERBS.function("int ibv_get_async_event(struct ibv_context *, struct ibv_async_event *)", "IBVERBS_1.1");
    public static final CFunction ibv_ack_async_event =
            IBVERBS.function("void ibv_ack_async_event(struct ibv_async_event *)", "IBVERBS_1.1");
    public static final CFunction ibv_alloc_pd =
            IBVERBS.function("struct ibv_pd *ibv_alloc_pd(struct ibv_context *)", "IBVERBS_1.1");
    public static final CFunction ibv_dealloc_pd =
            IBVERBS.function("int ibv_dealloc_pd(struct ibv_pd *)", "IBVERBS_1.1");
    public static final CFunction ibv_reg_mr =
            IBVERBS.function("struct ibv_mr *ibv_reg_mr(struct ibv_pd *, void *, size_t, int)", "IBVERBS_1.1");
    public static final CFunction ibv_reg_mr_iova2 = IBVERBS.function(
            "struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *, void *, size_t, uint64_t, unsigned int)");
    public static final CFunction ibv_reg_dmabuf_mr =
            IBVERBS.function("struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *, uint64_t, size_t, uint64_t, int, int)");
    public static final CFunction ibv_dereg_mr = IBVERBS.function("int ibv_dereg_mr(struct ibv_mr *)", "IBVERBS_1.1");
    public static final CFunction ibv_create_comp_channel =
            IBVERBS.function("struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *)");
    public static final CFunction ibv_destroy_comp_channel =
            IBVERBS.function("int ibv_destroy_comp_channel(struct ibv_comp_channel *)");
    public static final CFunction ibv_create_cq = IBVERBS.function(
            "struct ibv_cq *ibv_create_cq(struct ibv_context *, int, void *, struct ibv_comp_channel *, int)",
            "IBVERBS_1.1");
    public static final CFunction ibv_resize_cq =
            IBVERBS.function("int ibv_resize_cq(struct ibv_cq *, int)", "IBVERBS_1.1");
    public static final CFunction ibv_destroy_cq =
            IBVERBS.function("int ibv_destroy_cq(struct ibv_cq *)", "IBVERBS_1.1");
    public static final CFunction ibv_get_cq_event = IBVERBS.function(
            "int ibv_get_cq_event(struct ibv_comp_channel *, struct ibv_cq **, void **)", "IBVERBS_1.1");
    public static final CFunction ibv_ack_cq_events =
            IBVERBS.function("void ibv_ack_cq_events(struct ibv_cq *, unsigned int)", "IBVERBS_1.1");
    public static final CFunction ibv_create_srq = IBVERBS.function(
            "struct ibv_srq *ibv_create_srq(struct ibv_pd *, struct ibv_srq_init_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_destroy_srq =
            IBVERBS.function("int ibv_destroy_srq(struct ibv_srq *)", "IBVERBS_1.1");
    public static final CFunction ibv_create_qp =
            IBVERBS.function("struct ibv_qp *ibv_create_qp(struct ibv_pd *, struct ibv_qp_init_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_qp_to_qp_ex =
            IBVERBS.function("struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *)");
    public static final CFunction ibv_modify_qp =
            IBVERBS.function("int ibv_modify_qp(struct ibv_qp *, struct ibv_qp_attr *, int)", "IBVERBS_1.1");
    public static final CFunction ibv_query_qp = IBVERBS.function(
            "int ibv_query_qp(struct ibv_qp *, struct ibv_qp_attr *, int, struct ibv_qp_init_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_destroy_qp =
            IBVERBS.function("int ibv_destroy_qp(struct ibv_qp *)", "IBVERBS_1.1");
    public static final CFunction ibv_query_ece =
            IBVERBS.function("int ibv_query_ece(struct ibv_qp *, struct ibv_ece *)");
    public static final CFunction ibv_set_ece = IBVERBS.function("int ibv_set_ece(struct ibv_qp *, struct ibv_ece *)");
    public static final CFunction ibv_create_ah =
            IBVERBS.function("struct ibv_ah *ibv_create_ah(struct ibv_pd *, struct ibv_ah_attr *)", "IBVERBS_1.1");
    public static final CFunction ibv_init_ah_from_wc = IBVERBS.function(
            "int ibv_init_ah_from_wc(struct ibv_context *, uint8_t, struct ibv_wc *, struct ibv_grh *, struct ibv_ah_attr *)");
    public static final CFunction ibv_destroy_ah =
            IBVERBS.function("int ibv_destroy_ah(struct ibv_ah *)", "IBVERBS_1.1");
    public static final CFunction ibv_wc_status_str =
            IBVERBS.function("const char *ibv_wc_status_str(enum ibv_wc_status)");
    public static final CFunction ibv_event_type_str =
            IBVERBS.function("const char *ibv_event_type_str(enum ibv_event_type)");
    public static final CFunction ibv_node_type_str =
            IBVERBS.function("const char *ibv_node_type_str(enum ibv_node_type)");
    public static final CFunction ibv_port_state_str =
            IBVERBS.function("const char *ibv_port_state_str(enum ibv_port_state)");

    public static NativeLibrary library() {
        return IBVERBS;
    }

    private Ibverbs() {}
}
