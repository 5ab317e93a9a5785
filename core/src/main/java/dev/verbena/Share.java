package dev.verbena;

import dev.verbena.core.memory.LocalShare;

/// A range of a region that peers may reach. Thread-safe.
public sealed interface Share extends AutoCloseable permits LocalShare {
    /// Returns the opaque key to send to a peer, for [Endpoint#remote]. Its length varies.
    byte[] key();

    /// Revokes the key. Once this returns, no peer reaches the memory.
    ///
    /// libfabric's software providers cannot enforce that, so there an operation may still land until
    /// the peer has heard. The memory is then kept until the peer confirms, and for ever if need be.
    @Override
    void close();
}
