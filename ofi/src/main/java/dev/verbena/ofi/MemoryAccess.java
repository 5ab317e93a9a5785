package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_REMOTE_READ;
import static dev.verbena.ofi.binding.Constants.FI_REMOTE_WRITE;

import java.util.stream.Stream;

/// What peers may do to a region. This side may always send and write from it, and receive and read into it unless it
/// is read-only. Later releases may add more.
public enum MemoryAccess {
    /// `ofi_rxm` grants this unasked, to any peer that has the key.
    REMOTE_READ(FI_REMOTE_READ),
    REMOTE_WRITE(FI_REMOTE_WRITE);

    private final long bits;

    MemoryAccess(long bits) {
        this.bits = bits;
    }

    static long maskOf(MemoryAccess... access) {
        return Stream.of(access).mapToLong(each -> each.bits).reduce(0, (a, b) -> a | b);
    }
}
