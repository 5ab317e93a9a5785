package dev.verbena;

import dev.verbena.core.rma.DefaultRoute;

/// How an endpoint moves bytes between two regions, which matters when either is on a GPU. Immutable.
public sealed interface Route permits DefaultRoute {
    /// The kinds of route. Later releases may add more.
    enum Kind {
        /// The peer has yet to answer for its region. It has once an operation on that region has succeeded.
        UNKNOWN,

        /// The transport reaches both regions where they are.
        DIRECT,

        /// This process has mapped the peer's GPU memory, and its own GPU copies.
        IPC,

        /// The bytes pass through pinned host memory at one end or both.
        STAGED
    }

    Kind kind();

    /// Returns why the bytes are staged, or else the empty string.
    String reason();
}
