package dev.verbena;

import org.jspecify.annotations.Nullable;

/// Why a connection or an operation failed. The message is one line, with the remedy if one is known. Immutable.
@SuppressWarnings("exports")
public final class TransportException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /// The kinds of failure. Later releases may add more.
    public enum Kind {
        /// The host is unknown or out of reach, or nothing listens on the port.
        UNREACHABLE,
        /// The listener turned the request away, or the two ends have different secrets.
        REJECTED,
        /// No allowed transport works.
        NO_TRANSPORT,
        /// The peer sent bytes that break Verbena's protocol.
        PROTOCOL,
        /// The peer died or aborted, or its host fell silent.
        PEER_LOST,
        /// Connecting, closing or an operation passed its deadline.
        TIMED_OUT,
        /// This side closed or aborted the endpoint.
        CANCELLED,
        /// A share's key is wrong or revoked, or claims more than was shared.
        ACCESS,
        /// A handler threw. The cause is what it threw.
        HANDLER,
        /// This host refused memory, a descriptor or an address, or a limit was reached.
        RESOURCE,
        /// A device or its library reported an error.
        DEVICE
    }

    private final Kind kind;

    public TransportException(Kind kind, String message) {
        this(kind, message, null);
    }

    public TransportException(Kind kind, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
