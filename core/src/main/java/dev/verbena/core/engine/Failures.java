package dev.verbena.core.engine;

import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;

/// Wording that several failures share.
final class Failures {
    static final System.Logger LOG = System.getLogger(Worker.class.getName());

    private Failures() {}

    /// Writes `host:port`, or `[host]:port` for IPv6.
    static String show(InetSocketAddress address) {
        String host = address.getHostString().replace("0:0:0:0:0:0:0:", "::");
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    static String reason(Throwable failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    static TransportException prefixed(String prefix, TransportException cause) {
        return new TransportException(cause.kind(), prefix + ": " + cause.getMessage(), cause.getCause());
    }

    static TransportException unknownHost() {
        return new TransportException(
                TransportException.Kind.UNREACHABLE, "the host is unknown; check its name, or give an IP address");
    }

    static String show(Duration duration) {
        return duration.toMillis() % 1000 == 0 ? duration.toSeconds() + " s" : duration.toMillis() + " ms";
    }
}
