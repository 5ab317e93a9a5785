package dev.verbena.netty;

import dev.verbena.Fabric;
import org.jspecify.annotations.Nullable;

/// Tells whether the Verbena transport works in this JVM. Thread-safe.
///
/// It needs no RDMA, since it can fall back to TCP. [Fabric#survey] says what else works.
@SuppressWarnings("exports")
public final class Verbena {
    private Verbena() {}

    public static boolean isAvailable() {
        return unavailabilityCause() == null;
    }

    /// Throws `IllegalStateException`, with the cause, unless the transport is available.
    public static void ensureAvailability() {
        Throwable cause = unavailabilityCause();
        if (cause != null) {
            throw new IllegalStateException("Verbena is unavailable: " + cause.getMessage(), cause);
        }
    }

    /// Opens a fabric to find out, and returns null if the transport is available.
    public static @Nullable Throwable unavailabilityCause() {
        try {
            Class.forName("io.netty.channel.IoHandler", false, Verbena.class.getClassLoader());
        } catch (ClassNotFoundException e) {
            return new UnsupportedOperationException(
                    "it needs Netty 4.2 or later; for Netty 4.1, use NIO with -javaagent:verbena-agent.jar", e);
        }
        try {
            Fabric.open().close();
            return null;
        } catch (RuntimeException e) {
            return e;
        }
    }
}
