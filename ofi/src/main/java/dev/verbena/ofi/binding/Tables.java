package dev.verbena.ofi.binding;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.CStruct;

/// libfabric's objects and their tables of functions. Each table names the inline calls that it serves.
public final class Tables {
    public static final class fid {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(2, 8).pointer();
    }

    public static final class fid_fabric {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
    }

    public static final class fid_domain {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
        public static final CField mr = LAYOUT.pointer();
    }

    public static final class fid_ep {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
        public static final CField cm = LAYOUT.pointer();
        public static final CField msg = LAYOUT.pointer();
        public static final CField rma = LAYOUT.pointer();
        public static final CField tagged = LAYOUT.pointer();
    }

    public static final class fid_pep {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
        public static final CField cm = LAYOUT.pointer();
    }

    public static final class fid_av {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
    }

    public static final class fid_cq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
    }

    public static final class fid_eq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField ops = LAYOUT.skip(3, 8).pointer();
    }

    /// `fi_mr_desc` and `fi_mr_key`.
    public static final class fid_mr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField mem_desc = LAYOUT.skip(3, 8).pointer();
        public static final CField key = LAYOUT.int64();
    }

    /// `fi_close`, `fi_ep_bind`, `fi_pep_bind`, `fi_mr_bind`, `fi_enable`, `fi_mr_enable` and `fi_control`.
    public static final class fi_ops {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod close = LAYOUT.skip(1, 8).method("int (struct fid *)");
        public static final CMethod bind = LAYOUT.method("int (struct fid *, struct fid *, uint64_t)");
        public static final CMethod control = LAYOUT.method("int (struct fid *, int, void *)");
    }

    /// `fi_domain`, `fi_passive_ep`, `fi_eq_open` and `fi_trywait`.
    public static final class fi_ops_fabric {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod domain =
                LAYOUT.skip(1, 8).method("int (struct fid_fabric *, struct fi_info *, struct fid_domain **, void *)");
        public static final CMethod passive_ep =
                LAYOUT.method("int (struct fid_fabric *, struct fi_info *, struct fid_pep **, void *)");
        public static final CMethod eq_open =
                LAYOUT.method("int (struct fid_fabric *, struct fi_eq_attr *, struct fid_eq **, void *)");
        public static final CMethod trywait = LAYOUT.skip(1, 8).method("int (struct fid_fabric *, struct fid **, int)");
    }

    /// `fi_av_open`, `fi_cq_open` and `fi_endpoint`.
    public static final class fi_ops_domain {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod av_open =
                LAYOUT.skip(1, 8).method("int (struct fid_domain *, struct fi_av_attr *, struct fid_av **, void *)");
        public static final CMethod cq_open =
                LAYOUT.method("int (struct fid_domain *, struct fi_cq_attr *, struct fid_cq **, void *)");
        public static final CMethod endpoint =
                LAYOUT.method("int (struct fid_domain *, struct fi_info *, struct fid_ep **, void *)");
    }

    /// `fi_mr_regattr`.
    public static final class fi_ops_mr {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod regattr =
                LAYOUT.skip(3, 8).method("int (struct fid *, const struct fi_mr_attr *, uint64_t, struct fid_mr **)");
    }

    /// `fi_av_insert` and `fi_av_remove`.
    public static final class fi_ops_av {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod insert =
                LAYOUT.skip(1, 8).method("int (struct fid_av *, const void *, size_t, fi_addr_t *, uint64_t, void *)");
        public static final CMethod remove =
                LAYOUT.skip(2, 8).method("int (struct fid_av *, fi_addr_t *, size_t, uint64_t)");
    }

    /// `fi_cq_read`, `fi_cq_readerr`, `fi_cq_sread`, `fi_cq_signal` and `fi_cq_strerror`.
    public static final class fi_ops_cq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod read = LAYOUT.skip(1, 8).method("ssize_t (struct fid_cq *, void *, size_t)");
        public static final CMethod readerr =
                LAYOUT.skip(1, 8).method("ssize_t (struct fid_cq *, struct fi_cq_err_entry *, uint64_t)");
        public static final CMethod sread =
                LAYOUT.method("ssize_t (struct fid_cq *, void *, size_t, const void *, int)");
        public static final CMethod signal = LAYOUT.skip(1, 8).method("int (struct fid_cq *)");
        public static final CMethod strerror =
                LAYOUT.method("const char *(struct fid_cq *, int, const void *, char *, size_t)");
    }

    /// `fi_eq_read`, `fi_eq_readerr` and `fi_eq_sread`.
    public static final class fi_ops_eq {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod read =
                LAYOUT.skip(1, 8).method("ssize_t (struct fid_eq *, uint32_t *, void *, size_t, uint64_t)");
        public static final CMethod readerr =
                LAYOUT.method("ssize_t (struct fid_eq *, struct fi_eq_err_entry *, uint64_t)");
        public static final CMethod sread =
                LAYOUT.skip(1, 8).method("ssize_t (struct fid_eq *, uint32_t *, void *, size_t, int, uint64_t)");
    }

    /// `fi_cancel`, `fi_getopt` and `fi_setopt`.
    public static final class fi_ops_ep {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod cancel = LAYOUT.skip(1, 8).method("ssize_t (struct fid *, void *)");
        public static final CMethod getopt = LAYOUT.method("int (struct fid *, int, int, void *, size_t *)");
        public static final CMethod setopt = LAYOUT.method("int (struct fid *, int, int, const void *, size_t)");
    }

    /// `fi_getname`, `fi_connect`, `fi_listen`, `fi_accept`, `fi_reject` and `fi_shutdown`.
    public static final class fi_ops_cm {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod getname = LAYOUT.skip(2, 8).method("int (struct fid *, void *, size_t *)");
        public static final CMethod connect =
                LAYOUT.skip(1, 8).method("int (struct fid_ep *, const void *, const void *, size_t)");
        public static final CMethod listen = LAYOUT.method("int (struct fid_pep *)");
        public static final CMethod accept = LAYOUT.method("int (struct fid_ep *, const void *, size_t)");
        public static final CMethod reject =
                LAYOUT.method("int (struct fid_pep *, struct fid *, const void *, size_t)");
        public static final CMethod shutdown = LAYOUT.method("int (struct fid_ep *, uint64_t)");
    }

    /// `fi_recv`, `fi_send` and `fi_inject`.
    public static final class fi_ops_msg {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod recv =
                LAYOUT.skip(1, 8).method("ssize_t (struct fid_ep *, void *, size_t, void *, fi_addr_t, void *)");
        public static final CMethod send =
                LAYOUT.skip(2, 8).method("ssize_t (struct fid_ep *, const void *, size_t, void *, fi_addr_t, void *)");
        public static final CMethod inject =
                LAYOUT.skip(2, 8).method("ssize_t (struct fid_ep *, const void *, size_t, fi_addr_t)");
    }

    /// `fi_trecv`, `fi_tsend` and `fi_tinject`.
    public static final class fi_ops_tagged {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod recv = LAYOUT.skip(1, 8)
                .method("ssize_t (struct fid_ep *, void *, size_t, void *, fi_addr_t, uint64_t, uint64_t, void *)");
        public static final CMethod send = LAYOUT.skip(2, 8)
                .method("ssize_t (struct fid_ep *, const void *, size_t, void *, fi_addr_t, uint64_t, void *)");
        public static final CMethod inject =
                LAYOUT.skip(2, 8).method("ssize_t (struct fid_ep *, const void *, size_t, fi_addr_t, uint64_t)");
    }

    /// `fi_read`, `fi_write` and `fi_writemsg`.
    public static final class fi_ops_rma {
        private static final CStruct LAYOUT = new CStruct();
        public static final CMethod read = LAYOUT.skip(1, 8)
                .method("ssize_t (struct fid_ep *, void *, size_t, void *, fi_addr_t, uint64_t, uint64_t, void *)");
        public static final CMethod write = LAYOUT.skip(2, 8)
                .method(
                        "ssize_t (struct fid_ep *, const void *, size_t, void *, fi_addr_t, uint64_t, uint64_t, void *)");
        public static final CMethod writemsg =
                LAYOUT.skip(1, 8).method("ssize_t (struct fid_ep *, const struct fi_msg_rma *, uint64_t)");
    }

    private Tables() {}
}
