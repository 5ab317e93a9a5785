package dev.verbena;

import dev.verbena.core.rma.DefaultRemoteRegion;

/// A peer's shared range, as one endpoint sees it. Thread-safe.
///
/// It needs no closing. The endpoint keeps what it set up for the keys that it has used last, so opening a key
/// again is cheap, and lets go of the rest by itself.
public sealed interface RemoteRegion extends AutoCloseable permits DefaultRemoteRegion {
    long size();

    Access access();

    /// Refuses new operations. Those in flight go on. On `gga` it also frees a firmware object.
    @Override
    void close();
}
