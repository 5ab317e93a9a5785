package dev.verbena;

import dev.verbena.core.memory.LocalShare;

/// A range of a region that peers may reach. Thread-safe.
///
/// It stays open until it or its region is closed, whether or not anything refers to it.
public sealed interface Share extends AutoCloseable permits LocalShare {
    /// Returns a new copy of the opaque key to send to a peer, for [Endpoint#remote]. Its length varies.
    byte[] key();

    /// Returns whether the share is closed and no peer can reach its range any more, so that the range is safe to
    /// reuse. Except in the two cases that [#close] names, that is so as soon as `close` returns.
    boolean isRevoked();

    /// Revokes the key. Once this returns, no write lands, and no read succeeds with bytes that were stored later.
    ///
    /// On `shm` it waits for a copy that is under way. If that peer is stopped, it gives up at the close
    /// timeout, and the region's pages will not be reused. libfabric's software providers cannot revoke,
    /// so there an operation may still land until the peer has heard. The memory is then kept until the
    /// peer confirms, and for ever if need be.
    @Override
    void close();
}
