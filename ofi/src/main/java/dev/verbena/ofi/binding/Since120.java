package dev.verbena.ofi.binding;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.CStruct;

/// What arrived with libfabric 1.20, and so is missing from older headers.
public final class Since120 {
    public static final long FI_MR_DMABUF = 1L << 40;

    /// Takes the place of the `iovec` in `fi_mr_attr`.
    public static final class fi_mr_dmabuf {
        private static final CStruct LAYOUT = new CStruct();
        public static final CField fd = LAYOUT.int32();
        public static final CField offset = LAYOUT.int64();
        public static final CField len = LAYOUT.int64();
        public static final CField base_addr = LAYOUT.pointer();
        public static final int SIZE = LAYOUT.size();
    }

    private Since120() {}
}
