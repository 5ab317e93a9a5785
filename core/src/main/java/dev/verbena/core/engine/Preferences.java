package dev.verbena.core.engine;

import dev.verbena.EndpointOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One connection's options. What is empty or null is left to the fabric.
public record Preferences(
        List<String> transports,
        @Nullable Duration connectTimeout,
        @Nullable InetSocketAddress localAddress) implements EndpointOptions {
    static final Preferences NONE = new Preferences(List.of(), null, null);
}
