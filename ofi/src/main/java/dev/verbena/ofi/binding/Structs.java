package dev.verbena.ofi.binding;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CField;
import dev.verbena.ffi.CStruct;

/// libfabric's attribute and entry structs. Those that we allocate get room to grow.
public final class Structs {
    public static final class fi_info {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField next = LAYOUT.pointer();
        public static final CField caps = LAYOUT.int64();
        public static final CField mode = LAYOUT.int64();
        public static final CField addr_format = LAYOUT.int32();
        public static final CField src_addrlen = LAYOUT.int64();
        public static final CField dest_addrlen = LAYOUT.int64();
        public static final CField src_addr = LAYOUT.pointer();
        public static final CField dest_addr = LAYOUT.pointer();
        public static final CField handle = LAYOUT.pointer();
        public static final CField tx_attr = LAYOUT.pointer();
        public static final CField rx_attr = LAYOUT.pointer();
        public static final CField ep_attr = LAYOUT.pointer();
        public static final CField domain_attr = LAYOUT.pointer();
        public static final CField fabric_attr = LAYOUT.pointer();
        public static final CField nic = LAYOUT.pointer();
    }

    public static final class fid_nic {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField bus_attr = LAYOUT.skip(4, 8).pointer();
        public static final CField link_attr = LAYOUT.pointer();
    }

    public static final class fi_bus_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField bus_type = LAYOUT.int32();
        public static final CField attr$pci$domain_id = LAYOUT.int16();
        public static final CField attr$pci$bus_id = LAYOUT.int8();
        public static final CField attr$pci$device_id = LAYOUT.int8();
        public static final CField attr$pci$function_id = LAYOUT.int8();
    }

    public static final class fi_link_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField speed = LAYOUT.skip(2, 8).int64();
    }

    public static final class fi_tx_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField msg_order = LAYOUT.skip(3, 8).int64();
        public static final CField inject_size = LAYOUT.skip(1, 8).int64();
        public static final CField size = LAYOUT.int64();
        public static final CField tclass = LAYOUT.skip(2, 8).int32();
    }

    public static final class fi_rx_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField msg_order = LAYOUT.skip(3, 8).int64();
        public static final CField size = LAYOUT.skip(2, 8).int64();
    }

    public static final class fi_ep_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField type = LAYOUT.int32();
        public static final CField max_msg_size = LAYOUT.skip(2, 4).int64();
    }

    public static final class fi_domain_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField name = LAYOUT.skip(1, 8).pointer();
        public static final CField threading = LAYOUT.int32();
        public static final CField resource_mgmt = LAYOUT.skip(2, 4).int32();
        public static final CField mr_mode = LAYOUT.skip(1, 4).int32();
        public static final CField mr_key_size = LAYOUT.int64();
        public static final CField ep_cnt = LAYOUT.skip(2, 8).int64();
    }

    public static final class fi_fabric_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField name = LAYOUT.skip(1, 8).pointer();
        public static final CField prov_name = LAYOUT.pointer();
    }

    public static final class fi_av_attr {
        public static final int ROOM = 256;
    }

    public static final class fi_cq_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField size = LAYOUT.int64();
        public static final CField format = LAYOUT.skip(1, 8).int32();
        public static final CField wait_obj = LAYOUT.int32();
        public static final int ROOM = 256;
    }

    public static final class fi_eq_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField wait_obj = LAYOUT.skip(2, 8).int32();
        public static final int ROOM = 256;
    }

    public static final class fi_mr_attr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField mr_iov = LAYOUT.pointer();
        public static final CField iov_count = LAYOUT.int64();
        public static final CField access = LAYOUT.int64();
        public static final CField requested_key = LAYOUT.skip(1, 8).int64();
        public static final CField iface = LAYOUT.skip(3, 8).int32();
        public static final CField device$reserved = LAYOUT.int64();
        public static final int ROOM = 256;
    }

    /// A tagged entry begins with one of these.
    public static final class fi_cq_msg_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField op_context = LAYOUT.pointer();
        public static final CField len = LAYOUT.skip(1, 8).int64();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class fi_cq_tagged_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField tag = LAYOUT.skip(5, 8).int64();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class fi_cq_err_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField op_context = LAYOUT.pointer();
        public static final CField len = LAYOUT.skip(1, 8).int64();
        public static final CField tag = LAYOUT.skip(2, 8).int64();
        public static final CField err = LAYOUT.skip(1, 8).int32();
        public static final CField prov_errno = LAYOUT.int32();
        public static final CField err_data = LAYOUT.pointer();
        public static final CField err_data_size = LAYOUT.int64();
        public static final int ROOM = 256;
    }

    public static final class fi_eq_cm_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fid = LAYOUT.pointer();
        public static final CField info = LAYOUT.pointer();
        public static final CBytes data = LAYOUT.bytes(0, 1);
    }

    public static final class fi_eq_err_entry {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fid = LAYOUT.pointer();
        public static final CField err = LAYOUT.skip(2, 8).int32();
        public static final CField err_data = LAYOUT.skip(1, 4).pointer();
        public static final CField err_data_size = LAYOUT.int64();
        public static final int ROOM = 256;
    }

    public static final class fi_wait_pollfd {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField change_index = LAYOUT.int64();
        public static final CField nfds = LAYOUT.int64();
        public static final CField fd = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class fi_context2 {
        private static final CStruct LAYOUT = new CStruct();
        public static final int SIZE = LAYOUT.skip(8, 8).size();
    }

    public static final class fi_rma_iov {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField addr = LAYOUT.int64();
        public static final CField len = LAYOUT.int64();
        public static final CField key = LAYOUT.int64();
        public static final int SIZE = LAYOUT.size();
    }

    public static final class fi_msg_rma {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField msg_iov = LAYOUT.pointer();
        public static final CField desc = LAYOUT.pointer();
        public static final CField iov_count = LAYOUT.int64();
        public static final CField addr = LAYOUT.int64();
        public static final CField rma_iov = LAYOUT.pointer();
        public static final CField rma_iov_count = LAYOUT.int64();
        public static final CField context = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.skip(1, 8).size();
    }

    private Structs() {}
}
