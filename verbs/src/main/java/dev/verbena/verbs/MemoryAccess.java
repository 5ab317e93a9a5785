package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_ON_DEMAND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_RELAXED_ORDERING;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;

import java.util.stream.Stream;

/// What a region allows besides being sent from, or what a queue pair lets its peer do.
public enum MemoryAccess {
    /// Receives, reads and atomics may put their results here.
    LOCAL_WRITE(IBV_ACCESS_LOCAL_WRITE),
    REMOTE_READ(IBV_ACCESS_REMOTE_READ),
    /// Implies `LOCAL_WRITE`.
    REMOTE_WRITE(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_LOCAL_WRITE),
    /// Implies `LOCAL_WRITE`.
    REMOTE_ATOMIC(IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_LOCAL_WRITE),
    /// The region is not pinned. See [DeviceAttributes#hasOnDemandPaging].
    ON_DEMAND(IBV_ACCESS_ON_DEMAND),
    /// The device may write to the region out of order, if it can.
    RELAXED_ORDERING(IBV_ACCESS_RELAXED_ORDERING);

    private final int bits;

    MemoryAccess(int bits) {
        this.bits = bits;
    }

    static int maskOf(MemoryAccess... access) {
        return Stream.of(access).mapToInt(each -> each.bits).reduce(0, (a, b) -> a | b);
    }
}
