package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_DIRECTED_RECV;
import static dev.verbena.ofi.binding.Constants.FI_HMEM;
import static dev.verbena.ofi.binding.Constants.FI_LOCAL_COMM;
import static dev.verbena.ofi.binding.Constants.FI_MSG;
import static dev.verbena.ofi.binding.Constants.FI_REMOTE_COMM;
import static dev.verbena.ofi.binding.Constants.FI_RMA;
import static dev.verbena.ofi.binding.Constants.FI_TAGGED;

import java.util.List;
import java.util.stream.Stream;

/// What an endpoint can do. Later releases may add more.
public enum Capability {
    /// Untagged sends and receives.
    MESSAGES(FI_MSG),
    TAGGED(FI_TAGGED),
    /// Reads and writes of remote memory.
    RMA(FI_RMA),
    /// Receives that take messages from one peer only.
    DIRECTED_RECEIVE(FI_DIRECTED_RECV),
    /// Buffers in a GPU's or another device's memory.
    DEVICE_MEMORY(FI_HMEM),
    /// Peers on this host.
    LOCAL_PEERS(FI_LOCAL_COMM),
    /// Peers on other hosts.
    REMOTE_PEERS(FI_REMOTE_COMM);

    final long bit;

    Capability(long bit) {
        this.bit = bit;
    }

    static List<Capability> allIn(long mask) {
        return Stream.of(values())
                .filter(capability -> (mask & capability.bit) != 0)
                .toList();
    }
}
