package dev.verbena.ofi.binding;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.util.List;
import java.util.Map;

/// The few functions that libfabric exports. The rest are inline calls through tables: see [Tables].
public final class Exports {
    private static final NativeLibrary FABRIC = new NativeLibrary(
            "fabric",
            List.of("libfabric.so.1", "libfabric.so"),
            "install libfabric1 (Debian, Ubuntu) or libfabric (Fedora, RHEL, conda-forge)",
            Map.of(
                    // The default monitor rewrites libc's mmap and munmap while other threads run them.
                    "FI_MR_CACHE_MONITOR",
                    "disabled",
                    // With a cache of GPU registrations, a closed region's key would stay good.
                    "FI_MR_CUDA_CACHE_MONITOR_ENABLED",
                    "0",
                    // Closing a connection hangs or crashes if a message that was sent in segments has partly arrived.
                    "FI_OFI_RXM_SAR_LIMIT",
                    "0",
                    // With this on, a 1.17 peer crashes a 2.x one.
                    "FI_OFI_RXM_ENABLE_DYN_RBUF",
                    "0",
                    // Without these three, cxi lets the key of a closed region reach that region, or a newer one.
                    "FI_CXI_OPTIMIZED_MRS",
                    "0",
                    "FI_CXI_MR_MATCH_EVENTS",
                    "1",
                    "FI_CXI_PROV_KEY_CACHE",
                    "0"));

    private static final String INFO_ABI = "FABRIC_1.3";

    public static final CFunction fi_version = FABRIC.function("uint32_t fi_version(void)");
    public static final CFunction fi_getinfo = FABRIC.function(
            "int fi_getinfo(uint32_t, const char *, const char *, uint64_t, const struct fi_info *, struct fi_info **)",
            INFO_ABI);

    /// With a null pointer this is `fi_allocinfo`.
    public static final CFunction fi_dupinfo =
            FABRIC.function("struct fi_info *fi_dupinfo(const struct fi_info *)", INFO_ABI);

    public static final CFunction fi_freeinfo = FABRIC.function("void fi_freeinfo(struct fi_info *)", INFO_ABI);
    public static final CFunction fi_fabric =
            FABRIC.function("int fi_fabric(struct fi_fabric_attr *, struct fid_fabric **, void *)", "FABRIC_1.1");
    public static final CFunction fi_strerror = FABRIC.function("const char *fi_strerror(int)");
    public static final CFunction fi_tostr = FABRIC.function("char *fi_tostr(const void *, enum fi_type)");

    public static NativeLibrary library() {
        return FABRIC;
    }

    private Exports() {}
}
