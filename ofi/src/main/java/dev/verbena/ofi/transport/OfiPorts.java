package dev.verbena.ofi.transport;

import dev.verbena.TransportException;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ofi.Address;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Hints;
import dev.verbena.ofi.Libfabric;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.DeviceName;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Port;
import dev.verbena.spi.support.GpuDistance;
import dev.verbena.spi.support.PacketChannel;
import java.io.File;
import java.io.IOException;
import java.math.BigInteger;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One provider's domains, as ports for the engine to rank and pair. Thread-safe.
final class OfiPorts {
    /// A port, and what to open it with.
    record Found(DeviceName name, FabricInfo info, boolean hasSocket, int numaNode, Subnet subnet) {}

    /// A port's IP address and the length of its prefix. A provider with other addresses has no bits.
    record Subnet(int bytes, int prefix, BigInteger bits) {
        static final Subnet NONE = new Subnet(0, 0, BigInteger.ZERO);

        static Subnet of(byte[] address, int prefix) {
            return new Subnet(address.length, Math.min(prefix, 8 * address.length), new BigInteger(1, address));
        }

        static Subnet decode(byte[] encoded) {
            Decoder in = new Decoder(encoded);
            return new Subnet(in.int8(), in.int8(), new BigInteger(1, in.bytes()));
        }

        byte[] encode() {
            return new Encoder()
                    .int8(bytes)
                    .int8(prefix)
                    .bytes(bits.toByteArray())
                    .toBytes();
        }

        Port.Reach reach(Subnet peer) {
            if (bytes != peer.bytes) {
                return Port.Reach.NEVER;
            }
            return bytes > 0 && bits.xor(peer.bits).bitLength() <= 8 * bytes - prefix
                    ? Port.Reach.SAME_SUBNET
                    : Port.Reach.ROUTED;
        }
    }

    private record Survey(List<Found> ports, long takenAt) {}

    /// Asking a provider can take milliseconds, which a burst of connections pays once.
    private static final long FRESH_NANOS = 1_000_000_000;

    private final Function<Boolean, Hints> hints;
    private final ProviderTraits traits;
    private final List<DeviceName> named;
    private final boolean usesIp;
    private final Map<InetAddress, Survey> surveys = new HashMap<>();

    /// `hints` makes the hints for a search: for domains that reach GPUs if it is given true, and otherwise for any
    /// domain.
    OfiPorts(
            Function<Boolean, Hints> hints, ProviderTraits traits, List<DeviceName> named, List<FabricInfo> atOpening) {
        this.hints = hints;
        this.traits = traits;
        this.named = named;
        usesIp = traits.followsSocket || ipOf(atOpening.getFirst()).isPresent();
        if (!named.isEmpty()
                && atOpening.stream().allMatch(info -> nameOf(info) == null)
                && named.stream().noneMatch(this::mayComeUp)) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "it has no device '" + namedDevices() + "'; name "
                            + atOpening.stream()
                                    .map(FabricInfo::domainName)
                                    .distinct()
                                    .collect(Collectors.joining(" or ")));
        }
    }

    /// Returns at least one port. While a device that the user named is missing, the provider is asked every time.
    synchronized List<Found> find(InetAddress socket) {
        Survey last = surveys.get(socket);
        if (last == null
                || last.ports.size() < Math.max(1, named.size())
                || System.nanoTime() - last.takenAt > FRESH_NANOS) {
            last = new Survey(survey(socket), System.nanoTime());
            surveys.put(socket, last);
        }
        if (last.ports.isEmpty()) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    named.isEmpty()
                            ? "it has no device for " + socket.getHostAddress() + " that carries 64 KiB messages"
                            : "it does not offer " + namedDevices()
                                    + " now; bring the link up, and give it an address");
        }
        return last.ports;
    }

    List<Port> list(InetAddress socket) {
        List<Found> found = find(socket);
        return found.stream()
                .map(port -> new Port(
                        port.name.device(),
                        port.name.port(),
                        port.info.linkSpeed() / 1_000_000,
                        found.size() > 1 ? distanceTo(port.numaNode) + distanceFromGpus(port.info) : 0,
                        port.hasSocket,
                        false,
                        port.subnet.encode()))
                .toList();
    }

    private List<Found> survey(InetAddress socket) {
        List<FabricInfo> infos = new ArrayList<>();
        for (boolean forGpus : traits.mayReachGpus() ? List.of(true, false) : List.of(false)) {
            if (usesIp) {
                infos.addAll(
                        Libfabric.discover(hints.apply(forGpus).source(Address.of(new InetSocketAddress(socket, 0)))));
            }
            if (!named.isEmpty() || !traits.followsSocket) {
                infos.addAll(Libfabric.discover(hints.apply(forGpus)));
            }
        }
        // A domain is listed once for each of its addresses, and again without GPUs. The first is kept.
        // The verbs provider also lists a GID, on which RoCE cannot listen.
        infos.sort(Comparator.comparingInt(
                info -> ipOf(info).map(ip -> remoteness(ip, socket)).orElse(Integer.MAX_VALUE)));
        Map<String, Found> byDomain = new LinkedHashMap<>();
        for (FabricInfo info : infos) {
            DeviceName name = nameOf(info);
            if (name != null && info.maxMessageSize() >= PacketChannel.PACKET_SIZE) {
                byDomain.computeIfAbsent(
                        name.toString(),
                        _ -> new Found(
                                name,
                                info,
                                ipOf(info).filter(socket::equals).isPresent(),
                                info.pciAddress().map(OfiPorts::numaNodeOf).orElse(-1),
                                ipOf(info).map(OfiPorts::subnetOf).orElse(Subnet.NONE)));
            }
        }
        return List.copyOf(byDomain.values());
    }

    /// Returns a domain's name as the user wrote it, or null if the user named only others.
    private @Nullable DeviceName nameOf(FabricInfo info) {
        String domain = info.domainName();
        if (named.isEmpty()) {
            return new DeviceName(domain, DeviceName.EVERY_PORT);
        }
        // An interface's alias, such as eth0:1, only looks like a port.
        return Stream.concat(
                        named.stream().filter(name -> name.toString().equalsIgnoreCase(domain)),
                        named.stream()
                                .filter(name -> traits.hardware
                                        && name.matches(domain.replaceFirst("-rdm$", ""), portOf(info))))
                .findFirst()
                .orElse(null);
    }

    /// Returns whether the host has a device that the provider does not list, as it does not while the link is
    /// down.
    private boolean mayComeUp(DeviceName name) {
        Stream<String> folders = traits.followsSocket
                ? Stream.of("/proc/sys/net/ipv4/conf")
                : traits.hardware ? Stream.of("/sys/class/infiniband", "/sys/class/cxi") : Stream.of();
        return folders.flatMap(folder -> Stream.ofNullable(new File(folder).list()))
                .flatMap(Stream::of)
                .anyMatch(traits.followsSocket ? name.toString()::equalsIgnoreCase : name::matches);
    }

    private String namedDevices() {
        return named.stream().map(DeviceName::toString).collect(Collectors.joining(","));
    }

    private static int remoteness(InetAddress ip, InetAddress socket) {
        return ip.equals(socket)
                ? 0
                : 1
                        + (ip instanceof Inet6Address == socket instanceof Inet6Address ? 0 : 1)
                        + (ip.isLinkLocalAddress() ? 2 : 0);
    }

    private static Optional<InetAddress> ipOf(FabricInfo info) {
        return info.source().flatMap(Address::toSocketAddress).map(InetSocketAddress::getAddress);
    }

    private static Optional<NetworkInterface> interfaceOf(InetAddress ip) {
        try {
            return Optional.ofNullable(NetworkInterface.getByInetAddress(ip));
        } catch (SocketException unknown) {
            return Optional.empty();
        }
    }

    private static Subnet subnetOf(InetAddress ip) {
        int prefix = interfaceOf(ip).stream()
                .flatMap(found -> found.getInterfaceAddresses().stream())
                .filter(address -> ip.equals(address.getAddress()))
                .mapToInt(InterfaceAddress::getNetworkPrefixLength)
                .findFirst()
                .orElse(Integer.MAX_VALUE);
        return Subnet.of(ip.getAddress(), prefix);
    }

    /// libfabric has no ports. The address of a `verbs` domain is on an interface, which knows its port.
    private static int portOf(FabricInfo info) {
        return 1
                + ipOf(info)
                        .flatMap(OfiPorts::interfaceOf)
                        .map(found -> numberIn(Path.of("/sys/class/net", found.getName(), "dev_port"), 0))
                        .orElse(0);
    }

    private static int numaNodeOf(String pciAddress) {
        return numberIn(Path.of("/sys/bus/pci/devices", pciAddress, "numa_node"), -1);
    }

    private static int distanceTo(int node) {
        return node < 0
                        || Files.exists(
                                Path.of("/sys/devices/system/node/node" + node, "cpu" + Libc.sched_getcpu.call()))
                ? 0
                : 1;
    }

    private static int distanceFromGpus(FabricInfo info) {
        return GpuDistance.of(GpuDistance.folderOf(info.pciAddress().orElse("unknown")));
    }

    private static int numberIn(Path file, int otherwise) {
        try {
            return Integer.parseInt(Files.readString(file).strip());
        } catch (IOException | NumberFormatException unknown) {
            return otherwise;
        }
    }
}
