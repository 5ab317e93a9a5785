package dev.verbena.core.fabric;

import dev.verbena.EndpointOptions;
import dev.verbena.core.endpoint.DefaultEndpointOptions;
import dev.verbena.core.settings.Option;
import dev.verbena.core.settings.Values;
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
        transports = names.length == 0 ? List.of() : Values.names(String.join(",", names));
        return this;
    }

    @Override
    public EndpointOptions.Builder connectTimeout(Duration timeout) {
        connectTimeout = Option.CONNECT_TIMEOUT.parse(Values.show(timeout), "connectTimeout");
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
        return new DefaultEndpointOptions(transports, connectTimeout, localAddress, null);
    }
}
