package dev.verbena.core.endpoint;

import dev.verbena.EndpointOptions;
import dev.verbena.core.path.PathProbe;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// One connection's options. What is empty or null is left to the fabric.
public record DefaultEndpointOptions(
        List<String> transports,
        @Nullable Duration connectTimeout,
        @Nullable InetSocketAddress localAddress,
        @Nullable PathProbe probe)
        implements EndpointOptions {
    public static final DefaultEndpointOptions NONE = new DefaultEndpointOptions(List.of(), null, null, null);
}
