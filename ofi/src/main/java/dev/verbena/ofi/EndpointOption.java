package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Since121.FI_OPT_CUDA_API_PERMITTED;
import static dev.verbena.ofi.binding.Since121.FI_OPT_SHARED_MEMORY_PERMITTED;

/// What [Hints#options] can forbid a domain's endpoints. A library or a provider that does not know an option
/// ignores it. Later releases may add more.
public enum EndpointOption {
    /// Never call CUDA, which can deadlock with a kernel that waits for the network. From libfabric 1.18. A
    /// provider [refuses][Domain#hasRefused] it if there is no GPU that its adapter can reach directly.
    NO_CUDA_CALLS(FI_OPT_CUDA_API_PERMITTED, 18),
    /// Use the adapter even for a peer on this host. From libfabric 1.21.
    NO_SHARED_MEMORY(FI_OPT_SHARED_MEMORY_PERMITTED, 21);

    final int code;
    private final int sinceMinor;

    EndpointOption(int code, int sinceMinor) {
        this.code = code;
        this.sinceMinor = sinceMinor;
    }

    /// Returns whether the library is new enough to have it.
    public boolean isKnown() {
        return Libfabric.isAtLeast(1, sinceMinor);
    }
}
