package dev.verbena.ofi.transport;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.Capability;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.OfiFabric;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.support.PacketChannel;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

/// One provider in one fabric. It opens a domain for each device that a connection comes to need.
final class OfiTransport implements Transport {
    /// Where the links of one local IP address are made.
    record LocalInterface(FabricInfo info, OfiFabric fabric, OfiDevice device) {}

    final Settings settings;
    final ProviderTraits traits;

    private final FabricInfo sample;
    private final Map<InetAddress, LocalInterface> interfaces = new HashMap<>();
    private final Map<String, LocalInterface> domains = new HashMap<>();

    OfiTransport(List<FabricInfo> infos, Settings settings) {
        this.settings = settings;
        sample = infos.getFirst();
        traits = ProviderTraits.of(sample);
        List<String> names =
                infos.stream().map(FabricInfo::domainName).distinct().toList();
        if (!settings.adapters().devices().isEmpty()
                && !names.contains(settings.adapters().devices().getFirst().toString())) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "it has no device '"
                            + settings.adapters().devices().getFirst().toString() + "'; name "
                            + String.join(" or ", names));
        }
    }

    static Hints hints(EndpointType type) {
        return new Hints()
                .endpointType(type)
                .capabilities(Capability.MESSAGES, Capability.RMA)
                .orderedSends();
    }

    /// Turns what the API throws into what a link reports.
    static TransportException translate(RuntimeException e) {
        if (e instanceof TransportException known) {
            return known;
        }
        return new TransportException(TransportException.Kind.DEVICE, "in libfabric, " + e.getMessage(), e);
    }

    Hints hints() {
        return hints(sample.endpointType()).provider(sample.provider());
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.allOf(Lane.Role.class);
    }

    @Override
    public int linkFormat() {
        return PacketChannel.FORMAT;
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new OfiDriver(this, host);
    }

    synchronized LocalInterface interfaceFor(InetAddress local) {
        return interfaces.computeIfAbsent(local, _ -> {
            FabricInfo info = choose(local);
            // A domain's address vectors hold one IP family.
            String family = info.endpointType() == EndpointType.RDM ? "/" + info.addressFormat() : "";
            LocalInterface shared = domains.computeIfAbsent(
                    info.fabricName() + "/" + info.domainName() + family, _ -> openDomain(info));
            return new LocalInterface(info, shared.fabric(), shared.device());
        });
    }

    @Override
    public synchronized void close() {
        domains.values().forEach(localInterface -> localInterface.fabric().close());
    }

    private FabricInfo choose(InetAddress local) {
        List<FabricInfo> infos = List.of();
        if (!settings.adapters().devices().isEmpty()) {
            infos = Libfabric.discover(
                    hints().domain(settings.adapters().devices().getFirst().toString()));
        } else if (sample.provider().equals("shm")) {
            // The default name is the process id, which another container or host may have too.
            infos = Libfabric.discover(hints().source("verbena-" + UUID.randomUUID(), null));
        } else if (sample.source().flatMap(Address::toSocketAddress).isPresent() || traits.followsSocket()) {
            infos = Libfabric.discover(hints().source(Address.of(new InetSocketAddress(local, 0))));
        }
        if (infos.isEmpty() && !traits.followsSocket()) {
            infos = Libfabric.discover(hints());
        }
        Predicate<FabricInfo> sameFamily = info -> info.source()
                .flatMap(Address::toSocketAddress)
                .filter(source -> source.getAddress().getAddress().length == local.getAddress().length)
                .isPresent();
        return Stream.concat(infos.stream().filter(sameFamily), infos.stream())
                .filter(info -> info.maxMessageSize() >= PacketChannel.PACKET_SIZE)
                .findFirst()
                .orElseThrow(() -> new TransportException(
                        TransportException.Kind.NO_TRANSPORT,
                        "it has no device for " + local.getHostAddress() + " that carries 64 KiB messages"));
    }

    private LocalInterface openDomain(FabricInfo info) {
        OfiFabric fabric = OfiFabric.open(info);
        try {
            return new LocalInterface(info, fabric, new OfiDevice(fabric.openDomain(info), traits.revocation(), null));
        } catch (RuntimeException e) {
            fabric.close();
            throw e;
        }
    }
}
