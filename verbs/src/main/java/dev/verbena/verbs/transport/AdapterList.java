package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.spi.DeviceName;
import dev.verbena.spi.Port;
import dev.verbena.verbs.DeviceAttributes;
import dev.verbena.verbs.DeviceInfo;
import dev.verbena.verbs.PortAttributes;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.binding.Ibverbs;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The devices that opened, and why the others are of no use. One bad device does not hide the rest.
public final class AdapterList {
    private final List<Adapter> adapters = new ArrayList<>();
    private final List<String> problems = new ArrayList<>();
    private final List<String> details = new ArrayList<>();

    /// Opens the named devices, or all of them.
    AdapterList(List<DeviceName> only, Function<String, VerbsDevice> opener) {
        VerbsException missing = Verbs.unavailabilityCause();
        if (missing != null) {
            problems.add(requireNonNull(missing.getMessage()));
            return;
        }
        details.add("library: libibverbs (" + Ibverbs.library().load() + ")");
        OptionalLong limit = Verbs.memlockLimit();
        details.add("memlock: " + (limit.isEmpty() ? "unlimited" : limit.getAsLong() + " bytes may be pinned"));
        List<DeviceInfo> devices = Verbs.devices();
        devices.stream()
                .filter(device -> only.isEmpty() || only.stream().anyMatch(name -> name.matches(device.name())))
                .forEach(device -> add(device, opener));
        if (adapters.isEmpty() && problems.isEmpty()) {
            problems.add(
                    !only.isEmpty()
                            ? "it has no device '" + only.getFirst() + "'; this host has " + devices
                            : "libibverbs finds no RDMA device; it needs an adapter, its kernel driver and ibverbs-providers");
        }
    }

    /// Returns the ways out of this host as they are now, since links and addresses come and go.
    List<LocalPort> localPorts() {
        return adapters.stream()
                .flatMap(adapter -> LocalPort.of(adapter).stream())
                .toList();
    }

    public List<Port> ports(InetAddress socket) {
        List<Port> ports = LocalPort.forClient(localPorts(), socket).stream()
                .map(port -> new Port(
                        port.device(),
                        port.port(),
                        0,
                        0,
                        false,
                        adapterOf(port).limits.hasAtomics(),
                        new byte[0]))
                .toList();
        if (ports.isEmpty()) {
            throw RcPath.unreachable("no port is active; check the cable and `ip link`");
        }
        return ports;
    }

    Adapter adapterOf(LocalPort localPort) {
        return adapters.stream()
                .filter(adapter -> adapter.name().equals(localPort.device()))
                .findFirst()
                .orElseThrow();
    }

    /// Returns why no device can be used, or null if one can.
    @Nullable
    String obstacle() {
        return adapters.isEmpty() ? String.join("; ", problems) : null;
    }

    List<String> details() {
        return details;
    }

    public void close() {
        adapters.forEach(adapter -> adapter.device.close());
    }

    private void add(DeviceInfo info, Function<String, VerbsDevice> opener) {
        VerbsDevice device = null;
        String problem;
        try {
            device = opener.apply(info.name());
            problem = describe(device);
            if (problem == null) {
                adapters.add(new Adapter(device));
                return;
            }
        } catch (VerbsException e) {
            problem = e.getMessage();
        }
        if (device != null) {
            device.close();
        }
        problems.add(info + " is unusable: " + problem);
        details.add("device: " + problems.getLast());
    }

    /// Records a device's ports and GIDs, and returns why it is unusable, if it is.
    private @Nullable String describe(VerbsDevice device) {
        if (!device.info().hasInfinibandTransport()) {
            return "it is neither InfiniBand nor RoCE; try ofi:verbs or ofi:efa";
        }
        DeviceAttributes attributes = device.attributes();
        details.add(
                "device: " + device + ", " + device.info().nodeType() + ", firmware " + attributes.firmwareVersion());
        boolean active = false;
        for (int number = 1; number <= attributes.portCount(); number++) {
            PortAttributes port = device.port(number);
            active |= port.isActive();
            String where = device + " port " + number;
            details.add("port: " + where + " is " + port.state() + ", "
                    + (port.isEthernet() ? "RoCE" : "InfiniBand, LID " + port.lid()) + ", MTU " + port.activeMtu());
            device.gids(number)
                    .forEach(entry -> details.add(
                            "gid: " + where + " index " + entry.index() + " is " + entry.gid() + ", " + entry.type()));
        }
        return active ? null : "no port is active; check the cable and `ip link`, and on InfiniBand the subnet manager";
    }
}
