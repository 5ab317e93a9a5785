package dev.verbena.core.fabric;

import dev.verbena.EndpointOptions;
import dev.verbena.core.endpoint.DefaultEndpointOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Collects one connection's options.
public final class DefaultEndpointOptionsBuilder implements EndpointOptions.Builder {
    private List<String> transports = List.of();
    private @Nullable Duration connectTimeout;
    private @Nullable InetSocketAddress localAddress;

    @Override
    public EndpointOptions.Builder transports(String... names) {
        transports = DefaultFabricBuilder.parseNames(names);
        return this;
    }

    @Override
    public EndpointOptions.Builder connectTimeout(Duration timeout) {
        connectTimeout = DefaultFabricBuilder.atLeast(Duration.ofMillis(1), timeout, "connect");
        return this;
    }

    @Override
    public EndpointOptions.Builder localAddress(InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException(address + " is not resolved; give one of this host's IP addresses");
        }
        localAddress = address;
        return this;
    }

    @Override
    public EndpointOptions build() {
        return new DefaultEndpointOptions(transports, connectTimeout, localAddress);
    }
}
