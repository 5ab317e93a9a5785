package dev.verbena.core.engine;

import dev.verbena.EndpointOptions;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Collects one connection's options.
public final class PreferencesBuilder implements EndpointOptions.Builder {
    private List<String> transports = List.of();
    private @Nullable Duration connectTimeout;
    private @Nullable InetSocketAddress localAddress;

    @Override
    public EndpointOptions.Builder transports(String... names) {
        transports = FabricBuilder.parseNames(names);
        return this;
    }

    @Override
    public EndpointOptions.Builder connectTimeout(Duration timeout) {
        connectTimeout = FabricBuilder.atLeast(Duration.ofMillis(1), timeout, "connect");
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
        return new Preferences(transports, connectTimeout, localAddress);
    }
}
