package dev.verbena.netty;

import dev.verbena.TransportException;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;

/// Turns Verbena's failures into the exceptions that Netty code expects of a socket. The cause is the original.
final class Failures {
    private Failures() {}

    static IOException whileConnecting(@Nullable TransportException cause) {
        if (cause == null) {
            return new ClosedChannelException();
        }
        IOException failure = cause.kind() == TransportException.Kind.TIMED_OUT
                ? new ConnectTimeoutException(cause.getMessage())
                : new ConnectException(cause.getMessage());
        failure.initCause(cause);
        return failure;
    }

    /// Much code, Netty's own included, knows a lost peer by these first words.
    static IOException whileReading(TransportException cause) {
        String prefix = cause.kind() == TransportException.Kind.PEER_LOST ? "Connection reset: " : "";
        return new IOException(prefix + cause.getMessage(), cause);
    }

    static IOException whileWriting(@Nullable TransportException cause) {
        return new IOException("Broken pipe: " + (cause == null ? "the peer has closed" : cause.getMessage()), cause);
    }

    static IOException whileBinding(TransportException cause) {
        IOException failure = new BindException(cause.getMessage());
        failure.initCause(cause);
        return failure;
    }
}
