package dev.verbena.netty;

import dev.verbena.TransportException;
import io.netty.channel.ConnectTimeoutException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import org.jspecify.annotations.Nullable;

/// Turns Verbena's failures into the exceptions that Netty code expects of a socket. The cause is the original.
final class Failures {
    private Failures() {}

    static IOException whileConnecting(@Nullable TransportException cause) {
        if (cause == null) {
            return new ClosedChannelException();
        }
        // The socket's own failure has the type that NIO would throw.
        if (cause.kind() == TransportException.Kind.UNREACHABLE && cause.getCause() instanceof SocketException own) {
            IOException failure = switch (own) {
                case ConnectException _ -> new ConnectException(cause.getMessage());
                case NoRouteToHostException _ -> new NoRouteToHostException(cause.getMessage());
                default -> new SocketException(cause.getMessage());
            };
            failure.initCause(cause);
            return failure;
        }
        IOException failure = cause.kind() == TransportException.Kind.TIMED_OUT
                ? new ConnectTimeoutException(cause.getMessage())
                : new ConnectException(cause.getMessage());
        failure.initCause(cause);
        return failure;
    }

    /// Much code, Netty's own included, knows a lost peer by these first words.
    static IOException whileReading(TransportException cause) {
        return cause.kind() == TransportException.Kind.PEER_LOST
                ? new SocketException("Connection reset: " + cause.getMessage(), cause)
                : new IOException(cause.getMessage(), cause);
    }

    static IOException whileWriting(@Nullable TransportException cause) {
        return new IOException("Broken pipe: " + (cause == null ? "the peer has closed" : cause.getMessage()), cause);
    }
}
