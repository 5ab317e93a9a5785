package dev.verbena;

import dev.verbena.core.handshake.DefaultLane;

/// The transport that carries one kind of an endpoint's traffic. Immutable.
public sealed interface Lane permits DefaultLane {
    /// What a lane carries.
    enum Role {
        MESSAGES,
        /// Reads, writes and atomics.
        MEMORY
    }

    Role role();

    /// Returns the transport's name, such as `ofi:tcp`.
    String transport();

    /// Returns the device's name, or the empty string if the transport has none.
    String device();

    /// Returns the number of the device's port, or 0 if it has none.
    int port();
}
