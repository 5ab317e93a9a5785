package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.DeviceName;
import dev.verbena.spi.Port;
import dev.verbena.spi.support.GpuDistance;
import dev.verbena.verbs.DeviceInfo;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.ports.LocalPort;
import dev.verbena.verbs.ports.PortOffer;
import dev.verbena.verbs.ports.PortTable;
import dev.verbena.verbs.ports.SocketInterface;
import dev.verbena.verbs.ports.Topology;
import java.lang.System.Logger.Level;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The devices that opened, and why the others are of no use. One bad device does not hide the rest. Thread-safe.
///
/// A device stays open while its ports are down. One that is missing or dead is looked for again.
public final class AdapterList {
    private static final long REFRESH_NANOS = 1_000_000_000;

    private final AdapterSettings settings;
    private final RcProvider provider;

    /// Dead ones too, which workers may still have queues on.
    private final List<Adapter> opened = new ArrayList<>();

    private final List<String> problems = new ArrayList<>();
    private final Map<InetAddress, SocketInterface> interfaces = new HashMap<>();
    private boolean complete;
    private long refreshedAt = System.nanoTime();

    /// Opens the named devices, or all of them.
    AdapterList(AdapterSettings settings, RcProvider provider) {
        this.settings = settings;
        this.provider = provider;
        VerbsException missing = Verbs.unavailabilityCause();
        if (missing != null) {
            problems.add(requireNonNull(missing.getMessage()));
        } else {
            openMissing();
        }
    }

    /// As [dev.verbena.spi.Transport#ports].
    public List<Port> ports(InetAddress socket) {
        SocketInterface home = interfaceOf(socket);
        int node = Topology.currentNode();
        List<Port> ports = new ArrayList<>();
        usable().forEach((port, adapter) -> ports.add(new Port(
                port.device(),
                port.number(),
                port.speed(),
                (node < 0 || port.node() < 0 || port.node() == node ? 0 : 1)
                        + GpuDistance.of(Topology.devices().resolve(port.device() + "/device")),
                port.carries(home),
                adapter.limits.hasAtomics(),
                PortOffer.of(adapter.limits.systemImageGuid(), port.ranked(home))
                        .encode())));
        if (ports.isEmpty()) {
            throw RcPath.unreachable(explain());
        }
        return ports;
    }

    /// Returns the ways out of this host as they are now, since links and addresses come and go.
    synchronized Map<LocalPort, Adapter> usable() {
        opened.forEach(adapter -> adapter.events.drain());
        refreshIfDue();
        Map<LocalPort, Adapter> ports = new LinkedHashMap<>();
        for (Adapter adapter : living()) {
            adapter.ports.rows().stream()
                    .map(PortTable.Row::usable)
                    .filter(Objects::nonNull)
                    .forEach(port -> ports.put(port, adapter));
        }
        return ports;
    }

    synchronized SocketInterface interfaceOf(InetAddress socket) {
        return interfaces.computeIfAbsent(socket, SocketInterface::of);
    }

    /// Returns false if no port could ever come up.
    synchronized boolean hasDevices() {
        return living().stream().anyMatch(adapter -> !adapter.ports.rows().isEmpty());
    }

    /// Returns why no port can be used now, or null if one can.
    @Nullable
    String obstacle() {
        return usable().isEmpty() ? explain() : null;
    }

    String explain() {
        return String.join("; ", problems());
    }

    /// Says what is wrong with each device and port that is of no use.
    public synchronized List<String> problems() {
        Stream<String> dead = opened.stream()
                .filter(adapter -> livingNamed(adapter.name()).isEmpty())
                .map(adapter -> requireNonNull(adapter.events.fatal()));
        return Stream.of(problems.stream(), dead, living().stream().flatMap(AdapterList::problemsOf))
                .flatMap(each -> each)
                .toList();
    }

    /// Warns of named devices that are missing, though others are there.
    synchronized void warn(String transport) {
        if (!settings.devices().isEmpty()) {
            problems.forEach(
                    problem -> AdapterEvents.LOG.log(Level.WARNING, transport + " goes without a device: " + problem));
        }
    }

    synchronized List<String> details() {
        if (!Verbs.isAvailable()) {
            return List.of();
        }
        OptionalLong limit = Verbs.memlockLimit();
        List<String> details = new ArrayList<>(List.of(
                "library: libibverbs (" + Ibverbs.library().load() + ")",
                "memlock: " + (limit.isEmpty() ? "unlimited" : limit.getAsLong() + " bytes may be pinned")));
        for (Adapter adapter : living()) {
            details.add("device: " + adapter.name() + ", "
                    + adapter.device.info().nodeType() + ", firmware " + adapter.limits.firmwareVersion());
            adapter.ports.rows().forEach(row -> details.addAll(row.details()));
            problemsOf(adapter).forEach(problem -> details.add("device: " + problem));
        }
        problems.forEach(problem -> details.add("device: " + problem));
        return details;
    }

    public void close() {
        opened.forEach(Adapter::close);
    }

    private static Stream<String> problemsOf(Adapter adapter) {
        List<PortTable.Row> rows = adapter.ports.rows();
        String verdict = rows.stream().anyMatch(row -> row.usable() != null) ? " is partly usable: " : " is unusable: ";
        return rows.stream().filter(row -> row.usable() == null).map(row -> adapter.name() + verdict + row.problem());
    }

    private List<Adapter> living() {
        return opened.stream().filter(adapter -> adapter.events.fatal() == null).toList();
    }

    private void refreshIfDue() {
        if (System.nanoTime() - refreshedAt > REFRESH_NANOS && !opened.isEmpty()) {
            refreshedAt = System.nanoTime();
            interfaces.clear();
            if (!complete
                    || opened.stream()
                            .anyMatch(adapter -> livingNamed(adapter.name()).isEmpty())) {
                openMissing();
            }
        }
    }

    private Optional<Adapter> livingNamed(String name) {
        return living().stream()
                .filter(adapter -> adapter.name().equalsIgnoreCase(name))
                .findFirst();
    }

    private void openMissing() {
        List<DeviceInfo> devices = Verbs.devices();
        problems.clear();
        complete = true;
        devices.stream()
                .filter(device -> settings.allows(device.name())
                        && livingNamed(device.name()).isEmpty())
                .forEach(this::open);
        for (DeviceName name : settings.devices()) {
            if (devices.stream().noneMatch(device -> name.matches(device.name()))) {
                complete = false;
                problems.add("it has no device '" + name + "'; this host has " + devices);
            }
            livingNamed(name.device())
                    .filter(adapter -> name.port() > adapter.limits.portCount())
                    .ifPresent(adapter -> problems.add(
                            "it has no port '" + name + "'; that device has " + adapter.limits.portCount()));
        }
        if (devices.isEmpty() && problems.isEmpty()) {
            problems.add(
                    "libibverbs finds no RDMA device; it needs an adapter, its kernel driver and ibverbs-providers");
        }
    }

    private void open(DeviceInfo info) {
        if (!info.hasInfinibandTransport()) {
            problems.add(info + " is unusable: it is neither InfiniBand nor RoCE; try ofi:verbs or ofi:efa");
            return;
        }
        VerbsDevice device = null;
        try {
            device = provider.openDevice(info.name());
            opened.add(new Adapter(device, settings, provider));
        } catch (VerbsException e) {
            if (device != null) {
                device.close();
            }
            problems.add(info + " is unusable: " + e.getMessage());
        }
    }
}
