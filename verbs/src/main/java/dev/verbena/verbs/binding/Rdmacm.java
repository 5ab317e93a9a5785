package dev.verbena.verbs.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.CStruct;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// librdmacm's functions, structs and constants.
public final class Rdmacm {
    private static final NativeLibrary RDMACM = new NativeLibrary(
            "rdmacm",
            List.of("librdmacm.so.1", "librdmacm.so"),
            "install librdmacm1 (Debian, Ubuntu) or librdmacm (Fedora, RHEL)",
            Map.of());

    public static final int RDMA_CM_EVENT_ADDR_RESOLVED = 0;
    public static final int RDMA_CM_EVENT_ADDR_ERROR = 1;
    public static final int RDMA_CM_EVENT_ROUTE_RESOLVED = 2;
    public static final int RDMA_CM_EVENT_ROUTE_ERROR = 3;
    public static final int RDMA_CM_EVENT_CONNECT_REQUEST = 4;
    public static final int RDMA_CM_EVENT_CONNECT_RESPONSE = 5;
    public static final int RDMA_CM_EVENT_CONNECT_ERROR = 6;
    public static final int RDMA_CM_EVENT_UNREACHABLE = 7;
    public static final int RDMA_CM_EVENT_REJECTED = 8;
    public static final int RDMA_CM_EVENT_ESTABLISHED = 9;
    public static final int RDMA_CM_EVENT_DISCONNECTED = 10;
    public static final int RDMA_CM_EVENT_DEVICE_REMOVAL = 11;
    public static final int RDMA_CM_EVENT_ADDR_CHANGE = 14;
    public static final int RDMA_CM_EVENT_TIMEWAIT_EXIT = 15;

    public static final int RDMA_PS_TCP = 0x106;
    public static final int RDMA_PS_UDP = 0x111;
    public static final int RAI_PASSIVE = 1;
    public static final int RDMA_OPTION_ID = 0;
    public static final int RDMA_OPTION_ID_TOS = 0;
    public static final int RDMA_OPTION_ID_REUSEADDR = 1;
    public static final int RDMA_OPTION_ID_AFONLY = 2;
    public static final int RDMA_OPTION_ID_ACK_TIMEOUT = 3;

    public static final CFunction rdma_create_event_channel =
            RDMACM.function("struct rdma_event_channel *rdma_create_event_channel(void)");
    public static final CFunction rdma_destroy_event_channel =
            RDMACM.function("void rdma_destroy_event_channel(struct rdma_event_channel *)");
    public static final CFunction rdma_get_cm_event =
            RDMACM.function("int rdma_get_cm_event(struct rdma_event_channel *, struct rdma_cm_event **)");
    public static final CFunction rdma_ack_cm_event = RDMACM.function("int rdma_ack_cm_event(struct rdma_cm_event *)");
    public static final CFunction rdma_event_str =
            RDMACM.function("const char *rdma_event_str(enum rdma_cm_event_type)");
    public static final CFunction rdma_create_id = RDMACM.function(
            "int rdma_create_id(struct rdma_event_channel *, struct rdma_cm_id **, void *, enum rdma_port_space)");
    public static final CFunction rdma_destroy_id = RDMACM.function("int rdma_destroy_id(struct rdma_cm_id *)");
    public static final CFunction rdma_migrate_id =
            RDMACM.function("int rdma_migrate_id(struct rdma_cm_id *, struct rdma_event_channel *)");
    public static final CFunction rdma_set_option =
            RDMACM.function("int rdma_set_option(struct rdma_cm_id *, int, int, void *, size_t)");
    public static final CFunction rdma_bind_addr =
            RDMACM.function("int rdma_bind_addr(struct rdma_cm_id *, struct sockaddr *)");
    public static final CFunction rdma_listen = RDMACM.function("int rdma_listen(struct rdma_cm_id *, int)");
    public static final CFunction rdma_resolve_addr =
            RDMACM.function("int rdma_resolve_addr(struct rdma_cm_id *, struct sockaddr *, struct sockaddr *, int)");
    public static final CFunction rdma_resolve_route =
            RDMACM.function("int rdma_resolve_route(struct rdma_cm_id *, int)");
    public static final CFunction rdma_create_qp =
            RDMACM.function("int rdma_create_qp(struct rdma_cm_id *, struct ibv_pd *, struct ibv_qp_init_attr *)");
    public static final CFunction rdma_destroy_qp = RDMACM.function("void rdma_destroy_qp(struct rdma_cm_id *)");
    public static final CFunction rdma_init_qp_attr =
            RDMACM.function("int rdma_init_qp_attr(struct rdma_cm_id *, struct ibv_qp_attr *, int *)");
    public static final CFunction rdma_set_local_ece =
            RDMACM.function("int rdma_set_local_ece(struct rdma_cm_id *, struct ibv_ece *)");
    public static final CFunction rdma_get_remote_ece =
            RDMACM.function("int rdma_get_remote_ece(struct rdma_cm_id *, struct ibv_ece *)");
    public static final CFunction rdma_connect =
            RDMACM.function("int rdma_connect(struct rdma_cm_id *, struct rdma_conn_param *)");
    public static final CFunction rdma_accept =
            RDMACM.function("int rdma_accept(struct rdma_cm_id *, struct rdma_conn_param *)");
    public static final CFunction rdma_reject =
            RDMACM.function("int rdma_reject(struct rdma_cm_id *, const void *, uint8_t)");
    public static final CFunction rdma_establish = RDMACM.function("int rdma_establish(struct rdma_cm_id *)");
    public static final CFunction rdma_disconnect = RDMACM.function("int rdma_disconnect(struct rdma_cm_id *)");
    public static final CFunction rdma_get_src_port = RDMACM.function("__be16 rdma_get_src_port(struct rdma_cm_id *)");
    public static final CFunction rdma_get_dst_port = RDMACM.function("__be16 rdma_get_dst_port(struct rdma_cm_id *)");
    public static final CFunction rdma_get_devices = RDMACM.function("struct ibv_context **rdma_get_devices(int *)");
    public static final CFunction rdma_free_devices = RDMACM.function("void rdma_free_devices(struct ibv_context **)");
    public static final CFunction rdma_getaddrinfo = RDMACM.function(
            "int rdma_getaddrinfo(const char *, const char *, const struct rdma_addrinfo *, struct rdma_addrinfo **)");
    public static final CFunction rdma_freeaddrinfo = RDMACM.function("void rdma_freeaddrinfo(struct rdma_addrinfo *)");

    public static final class rdma_event_channel {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.int32();
    }

    public static final class rdma_cm_id {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField verbs = LAYOUT.pointer();
        public static final CField qp = LAYOUT.skip(2, 8).pointer();
        public static final CBytes route$addr$src_storage = LAYOUT.bytes(128, 8);
        public static final CBytes route$addr$dst_storage = LAYOUT.bytes(128, 8);
        public static final CField port_num = LAYOUT.skip(7, 8).skip(1, 4).int8();
    }

    public static final class rdma_conn_param {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField private_data = LAYOUT.pointer();
        public static final CField private_data_len = LAYOUT.int8();
        public static final CField responder_resources = LAYOUT.int8();
        public static final CField initiator_depth = LAYOUT.int8();
        public static final CField retry_count = LAYOUT.skip(1, 1).int8();
        public static final CField rnr_retry_count = LAYOUT.int8();
        public static final CField srq = LAYOUT.int8();
        public static final CField qp_num = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    /// Its private data is where `rdma_conn_param` has its own.
    public static final class rdma_ud_param {
        private static final CStruct LAYOUT = new CStruct();
        public static final CBytes ah_attr = LAYOUT.skip(2, 8).bytes(VerbsStructs.ibv_ah_attr.SIZE, 8);
        public static final CField qp_num = LAYOUT.int32();
        public static final CField qkey = LAYOUT.int32();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class rdma_cm_event {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField id = LAYOUT.pointer();
        public static final CField listen_id = LAYOUT.pointer();
        public static final CField event = LAYOUT.int32();
        public static final CField status = LAYOUT.int32();
        public static final CBytes param = LAYOUT.bytes(rdma_ud_param.SIZE, 8);
    }

    public static final class rdma_addrinfo {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ai_flags = LAYOUT.int32();
        public static final CField ai_port_space = LAYOUT.skip(2, 4).int32();
        public static final CField ai_src_addr = LAYOUT.skip(2, 4).pointer();
        public static final CField ai_dst_addr = LAYOUT.pointer();
        public static final CField ai_next = LAYOUT.skip(6, 8).pointer();
        public static final int SIZE = LAYOUT.size();
    }

    public static NativeLibrary library() {
        return RDMACM;
    }

    private Rdmacm() {}
}
