package dev.verbena.ofi.transport;

import static dev.verbena.ofi.binding.Constants.FI_EACCES;

import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Device;
import java.util.Set;

/// How a provider really behaves, where its `fi_info` does not say or is wrong.
///
/// @param offloaded the adapter serves reads and writes with no help from the target's process
/// @param sleeps its completion queue's descriptor stays quiet while there is no work
/// @param followsSocket it has no device of its own, so any other interface would be a wrong guess
record ProviderTraits(Device.Revocation revocation, boolean offloaded, boolean sleeps, boolean followsSocket) {
    private static final int VERBS_REMOTE_ACCESS_ERROR = 10;
    private static final Set<String> CHECK_KEYS = Set.of("tcp", "net", "sockets", "verbs", "efa", "cxi");
    private static final Set<String> OVER_IP = Set.of("tcp", "net", "sockets", "udp");

    static ProviderTraits of(FabricInfo info) {
        String core = coreProviderOf(info);
        boolean offloaded = info.provider().equals("verbs") && !info.bindsRegionsToEndpoints();
        Device.Revocation software =
                CHECK_KEYS.contains(core) ? Device.Revocation.NEW_OPERATIONS : Device.Revocation.NONE;
        return new ProviderTraits(
                offloaded ? Device.Revocation.IMMEDIATE : software,
                offloaded,
                // Layered providers make connections and resend only while they are polled.
                Set.of("tcp", "verbs", "cxi").contains(info.provider()),
                OVER_IP.contains(core));
    }

    /// Returns whether an operation failed because the peer's side refused its key.
    boolean isRefusal(OfiException failure) {
        return failure.errno() == FI_EACCES || (offloaded && failure.providerCode() == VERBS_REMOTE_ACCESS_ERROR);
    }

    static boolean pins(FabricInfo info) {
        return Set.of("verbs", "efa", "cxi", "opx").contains(coreProviderOf(info));
    }

    /// Returns `tcp` for `tcp;ofi_rxm`.
    static String coreProviderOf(FabricInfo info) {
        return info.provider().split(";", -1)[0];
    }
}
