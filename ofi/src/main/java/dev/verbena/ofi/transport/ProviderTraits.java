package dev.verbena.ofi.transport;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ofi.binding.Constants.FI_EACCES;

import dev.verbena.ffi.Environment;
import dev.verbena.ofi.EndpointOption;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.OfiException;
import dev.verbena.spi.Device.Revocation;
import java.util.Set;

/// How a provider really behaves, where its `fi_info` does not say or is wrong.
final class ProviderTraits {
    private static final int VERBS_REMOTE_ACCESS_ERROR = 10;
    private static final int EFA_REMOTE_BAD_ADDRESS = 7;

    /// The adapter's `PERM_VIOLATION`, `OP_VIOLATION` and `ENTRY_NOT_FOUND`.
    private static final Set<Integer> CXI_REFUSALS = Set.of(5, 6, 18);

    /// Returns `tcp` for `tcp;ofi_rxm`.
    static String coreProviderOf(FabricInfo info) {
        return info.provider().split(";", -1)[0];
    }

    final Revocation revocation;

    /// The adapter serves reads and writes with no help from the target's process.
    final boolean offloaded;

    /// It drives an adapter, which pins memory.
    final boolean hardware;

    /// Its completion queue's descriptor stays quiet while there is no work. Layered providers make connections and
    /// resend only while they are polled.
    final boolean sleeps;

    /// It has no device of its own, so any other interface than the socket's would be a wrong guess.
    final boolean followsSocket;

    /// A worker's links use one endpoint. On `shm` they cannot: it answers all peers through one queue, in order,
    /// so one that is frozen or dead holds up the rest.
    final boolean sharesEndpoint;

    /// It keeps one connection to each peer's endpoint, which any failed operation breaks, with all that is on it.
    final boolean failsByPeer;

    /// Closing both ends closes a socket or a queue pair, after which nothing lands.
    final boolean endsWithClose;

    /// It completes a write on the adapter's acknowledgement, even when asked to wait for delivery.
    final boolean completesWritesEarly;

    private final String core;

    ProviderTraits(FabricInfo info) {
        core = coreProviderOf(info);
        offloaded = info.provider().equals("verbs") && !info.bindsRegionsToEndpoints();
        revocation = !checksKeys(core) ? Revocation.NONE : offloaded ? Revocation.IMMEDIATE : Revocation.NEW_OPERATIONS;
        hardware = Set.of("verbs", "efa", "cxi", "opx").contains(core);
        sleeps = Set.of("tcp", "verbs", "cxi").contains(info.provider());
        followsSocket = Set.of("tcp", "net", "sockets", "udp").contains(core);
        sharesEndpoint = info.endpointType() == EndpointType.RDM && !isShm();
        completesWritesEarly = core.equals("verbs");
        failsByPeer = !core.equals(info.provider());
        endsWithClose = info.endpointType() == EndpointType.MSG
                && Set.of("tcp", "net", "verbs").contains(core);
    }

    boolean isShm() {
        return core.equals("shm");
    }

    /// Returns whether to ask it for `FI_HMEM`. Where the software providers offer that, they only copy with CUDA.
    boolean mayReachGpus() {
        return !followsSocket && !isShm();
    }

    /// Returns whether it may be given a DSCP. These two have only classes of their own, and `cxi` refuses any
    /// other.
    boolean allowsDscp() {
        return !core.equals("cxi") && !core.equals("efa");
    }

    /// Returns whether an operation failed because the peer's side refused its key.
    boolean isRefusal(OfiException failure) {
        int code = failure.providerCode();
        return failure.errno() == FI_EACCES
                || switch (core) {
                    case "verbs" -> code == VERBS_REMOTE_ACCESS_ERROR;
                    case "efa" -> failure.errno() == EINVAL && code == EFA_REMOTE_BAD_ADDRESS;
                    case "cxi" -> CXI_REFUSALS.contains(code);
                    default -> false;
                };
    }

    /// Returns whether a provider refuses a key that is wrong or closed. The adapters' providers do, unless the user
    /// has overridden the variables that Verbena sets.
    private static boolean checksKeys(String core) {
        return switch (core) {
            case "tcp", "net", "sockets" -> true;
            case "verbs" ->
                Environment.get("FI_MR_CACHE_MAX_COUNT").equals("0")
                        || (Environment.get("FI_MR_CACHE_MONITOR").equals("disabled")
                                && isOff("FI_MR_CUDA_CACHE_MONITOR_ENABLED"));
            case "efa" -> EndpointOption.NO_SHARED_MEMORY.isKnown() || isOff("FI_EFA_ENABLE_SHM_TRANSFER");
            case "cxi" ->
                isOff("FI_CXI_OPTIMIZED_MRS")
                        && isOff("FI_CXI_PROV_KEY_CACHE")
                        && Environment.get("FI_CXI_MR_MATCH_EVENTS").matches("(?i)1|true|yes|on");
            default -> false;
        };
    }

    private static boolean isOff(String variable) {
        return Environment.get(variable).matches("(?i)0|false|no|off");
    }
}
