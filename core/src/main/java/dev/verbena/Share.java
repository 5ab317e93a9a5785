package dev.verbena;

import dev.verbena.core.memory.LocalShare;

/// A range of a region that peers may reach. Thread-safe.
///
/// It stays open until it or its region is closed, whether or not anything refers to it.
public sealed interface Share extends AutoCloseable permits LocalShare {
    /// Returns a new copy of the opaque key to send to a peer, for [Endpoint#remote]. Its length varies.
    byte[] key();

    /// Revokes the key. Once this returns, no peer reaches the memory.
    ///
    /// On `shm`, a copy that is under way may still finish, in pages that nothing else will get.
    /// libfabric's software providers cannot enforce that, so there an operation may still land until
    /// the peer has heard. The memory is then kept until the peer confirms, and for ever if need be.
    @Override
    void close();
}
