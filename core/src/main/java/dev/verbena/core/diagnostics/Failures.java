package dev.verbena.core.diagnostics;

import dev.verbena.TransportException;
import dev.verbena.Worker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;

/// Wording that several failures share.
public final class Failures {
    public static final System.Logger LOG = System.getLogger(Worker.class.getName());

    private Failures() {}

    /// Writes `host:port`, or `[host]:port` for IPv6.
    public static String show(InetSocketAddress address) {
        String host = address.getHostString().replace("0:0:0:0:0:0:0:", "::");
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }

    /// Quotes a user's text on one line, shortened if it is very long.
    public static String quote(String text) {
        String shown = text.length() > 200 ? text.substring(0, 200) + "..." : text;
        return "'" + shown.replaceAll("[\\p{Cc}\\p{Cf}]", "?") + "'";
    }

    public static String reason(Throwable failure) {
        return Objects.requireNonNullElse(
                failure.getMessage(), failure.getClass().getSimpleName());
    }

    public static TransportException prefixed(String prefix, TransportException cause) {
        return new TransportException(cause.kind(), prefix + ": " + cause.getMessage(), cause.getCause());
    }

    public static TransportException unknownHost() {
        return new TransportException(
                TransportException.Kind.UNREACHABLE,
                "the host is unknown or was never looked up, so the address is unresolved; check its name, or give"
                        + " an IP address");
    }

    public static String show(Duration duration) {
        return duration.toMillis() % 1000 == 0 ? duration.toSeconds() + " s" : duration.toMillis() + " ms";
    }
}
