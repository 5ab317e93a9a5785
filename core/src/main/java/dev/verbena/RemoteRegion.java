package dev.verbena;

import dev.verbena.core.rma.DefaultRemoteRegion;

/// A peer's shared range, as one endpoint sees it. Belongs to that endpoint's worker.
///
/// The endpoint's end lets go of it too, so only one that is no longer wanted before then needs closing.
public sealed interface RemoteRegion extends AutoCloseable permits DefaultRemoteRegion {
    long size();

    Access access();

    /// Refuses new operations, and lets go of the range once those in flight complete.
    @Override
    void close();
}
