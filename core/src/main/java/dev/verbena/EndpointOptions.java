package dev.verbena;

import dev.verbena.core.endpoint.DefaultEndpointOptions;
import dev.verbena.core.fabric.DefaultEndpointOptionsBuilder;
import java.net.InetSocketAddress;
import java.time.Duration;

/// Where one connection differs from its fabric's settings. Immutable.
public sealed interface EndpointOptions permits DefaultEndpointOptions {
    static Builder builder() {
        return new DefaultEndpointOptionsBuilder();
    }

    /// One connection's options. Belongs to one thread.
    sealed interface Builder permits DefaultEndpointOptionsBuilder {
        /// Names this connection's transports, as [Fabric.Builder#transports] does.
        ///
        /// A fabric that was given a list uses nothing outside it. Any other opens a transport when it is first
        /// named, which holds up that worker while a library loads.
        Builder transports(String... names);

        /// Replaces the fabric's connect timeout. No transport gets longer to prove its path than it would have.
        Builder connectTimeout(Duration timeout);

        /// Sets the address that a connecting socket leaves from. Accepting ignores it.
        Builder localAddress(InetSocketAddress address);

        EndpointOptions build();
    }
}
