package dev.verbena;

import dev.verbena.spi.DefaultTransportStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// What [Fabric#survey] found out about one transport. Immutable.
@SuppressWarnings("exports")
public sealed interface TransportStatus permits DefaultTransportStatus {
    String name();

    boolean available();

    /// Returns why the transport is unavailable and what to do about it, or null if it is available.
    @Nullable
    String reason();

    /// Returns whether the transport is used without being named.
    boolean automatic();

    /// Returns lines about its libraries and devices, each as `label: text`, for people to read.
    /// Their wording may change.
    List<String> details();
}
