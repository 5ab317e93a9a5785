package dev.verbena.ofi.transport;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.Capability;
import dev.verbena.ofi.EndpointOption;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.OfiFabric;
import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Port;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.support.PacketChannel;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One provider in one fabric. It opens a domain for each device that a connection comes to need.
final class OfiTransport implements Transport {
    /// Where the links of one device and local address are made.
    record LocalInterface(FabricInfo info, OfiFabric fabric, OfiDevice device) {}

    final Settings settings;
    final ProviderTraits traits;

    private final FabricInfo sample;
    private final OfiPorts ports;
    private final Map<String, LocalInterface> interfaces = new HashMap<>();
    private final Map<String, LocalInterface> domains = new HashMap<>();

    OfiTransport(List<FabricInfo> infos, Settings settings) {
        this.settings = settings;
        sample = infos.getFirst();
        traits = new ProviderTraits(sample);
        ports = new OfiPorts(this::hints, traits, settings.adapters().devices(), infos);
    }

    static Hints hints(EndpointType type) {
        Hints hints = new Hints()
                .endpointType(type)
                .capabilities(Capability.MESSAGES, Capability.RMA)
                .orderedSends();
        return type == EndpointType.RDM ? hints.capabilities(Capability.TAGGED) : hints;
    }

    /// Turns what the API throws into what a link reports.
    static TransportException translate(RuntimeException e) {
        if (e instanceof TransportException known) {
            return known;
        }
        return new TransportException(TransportException.Kind.DEVICE, "in libfabric, " + e.getMessage(), e);
    }

    Hints hints(boolean forGpus) {
        Hints hints = hints(sample.endpointType()).provider(sample.provider());
        if (forGpus) {
            hints.capabilities(Capability.DEVICE_MEMORY).options(EndpointOption.NO_CUDA_CALLS);
        }
        if (traits.hardware) {
            hints.options(EndpointOption.NO_SHARED_MEMORY);
        }
        if (traits.allowsDscp()) {
            settings.adapters().trafficClass().ifPresent(value -> hints.dscp(value >> 2));
        }
        return hints;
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
    public List<Port> ports(InetAddress socket) {
        try {
            return traits.isShm() ? List.of() : ports.list(socket);
        } catch (OfiException e) {
            throw translate(e);
        }
    }

    @Override
    public Port.Reach reach(Port own, byte[] peerAddress) {
        return OfiPorts.Subnet.decode(own.address()).reach(OfiPorts.Subnet.decode(peerAddress));
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return new OfiDriver(this, host);
    }

    synchronized LocalInterface interfaceFor(InetAddress socket, @Nullable Port port) {
        if (traits.isShm()) {
            // The default name is the process id, which another container or host may have too.
            return domains.computeIfAbsent(
                    "",
                    _ -> openDomain(Libfabric.discover(hints(false).source("verbena-" + UUID.randomUUID(), null))
                            .getFirst()));
        }
        FabricInfo info = ports.find(socket).stream()
                .filter(found -> port == null || found.name().toString().equals(port.name()))
                .findFirst()
                .orElseThrow(() -> new TransportException(
                        TransportException.Kind.NO_TRANSPORT, "the port has gone down; connect again"))
                .info();
        // A domain's address vectors hold one IP family.
        String domain = info.fabricName() + "/" + info.domainName()
                + (info.endpointType() == EndpointType.RDM ? "/" + info.addressFormat() : "");
        return interfaces.computeIfAbsent(domain + "/" + info.source().flatMap(Address::toSocketAddress), _ -> {
            LocalInterface opened = domains.computeIfAbsent(domain, _ -> openDomain(info));
            return new LocalInterface(info, opened.fabric(), opened.device());
        });
    }

    @Override
    public synchronized void close() {
        domains.values().forEach(localInterface -> localInterface.fabric().close());
    }

    private LocalInterface openDomain(FabricInfo info) {
        if (domains.isEmpty() && traits.hardware) {
            warnOfIgnoredSettings();
        }
        OfiFabric fabric = OfiFabric.open(info);
        try {
            return new LocalInterface(info, fabric, new OfiDevice(fabric.openDomain(info), traits, null));
        } catch (RuntimeException e) {
            fabric.close();
            throw e;
        }
    }

    /// Traffic that silently takes the wrong class or partition is hard to trace back to here.
    private void warnOfIgnoredSettings() {
        AdapterSettings given = settings.adapters();
        if (given.serviceLevel() != 0
                || Stream.of(given.trafficClass(), given.partitionKey(), given.gidIndex(), given.mtu())
                        .anyMatch(OptionalInt::isPresent)) {
            System.getLogger(OfiTransport.class.getName())
                    .log(
                            System.Logger.Level.WARNING,
                            "libfabric's " + sample.provider()
                                    + " provider takes no traffic class, service level, partition key, GID index or MTU; "
                                    + (sample.provider().startsWith("verbs")
                                            ? "use the verbs transport, or set the class for all of RDMA CM in configfs, as default_roce_tos"
                                            : "unset them, and use the provider's own FI_ variables"));
        }
    }
}
