package dev.verbena.verbs.ports;

import dev.verbena.spi.AdapterSettings;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.PortAttributes;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// One device's ports, as far as the settings allow them. Thread-safe.
///
/// Reading a port's tables takes hundreds of calls, so they are kept until an event or the port's attributes say
/// that something has changed.
public final class PortTable {
    /// What was read of one port.
    ///
    /// @param usable null if the port is of no use now
    /// @param problem why that is
    /// @param details lines for `verbena info`
    public record Row(@Nullable LocalPort usable, String problem, List<String> details) {}

    /// A new MTU raises no event, and some drivers raise none at all.
    private static final long RECHECK_NANOS = 1_000_000_000;

    private final VerbsDevice device;
    private final AdapterSettings settings;
    private final List<Integer> numbers;
    private List<String> summaries = List.of();
    private List<Row> rows = List.of();
    private long checkedAt;
    private volatile boolean stale = true;

    public PortTable(VerbsDevice device, int portCount, AdapterSettings settings) {
        this.device = device;
        this.settings = settings;
        numbers = IntStream.rangeClosed(1, portCount)
                .filter(number -> settings.allows(device.info().name(), number))
                .boxed()
                .toList();
    }

    public void invalidate() {
        stale = true;
    }

    public synchronized List<Row> rows() {
        if (!stale && System.nanoTime() - checkedAt < RECHECK_NANOS) {
            return rows;
        }
        boolean changed = stale;
        stale = false;
        checkedAt = System.nanoTime();
        try {
            List<PortAttributes> ports = numbers.stream().map(device::port).toList();
            List<String> now = ports.stream().map(this::summarize).toList();
            if (changed || !now.equals(summaries)) {
                rows = ports.stream().map(this::read).toList();
                summaries = now;
            }
        } catch (VerbsException e) {
            rows = List.of(new Row(null, device + " cannot be queried: " + e.getMessage(), List.of()));
            stale = true;
        }
        return rows;
    }

    private String nameOf(PortAttributes port) {
        return device + " port " + port.number();
    }

    private String summarize(PortAttributes port) {
        return "port: " + nameOf(port) + " is " + port.state() + ", "
                + (port.isEthernet() ? "RoCE" : "InfiniBand, LID " + port.lid()) + ", MTU " + port.activeMtu() + ", "
                + port.speed() + " Mbit/s";
    }

    private Row read(PortAttributes port) {
        List<String> details = new ArrayList<>(List.of(summarize(port)));
        List<LocalPort.Source> sources = sourcesOf(port, details);
        if (!port.isActive()) {
            return new Row(
                    null,
                    "no port is active (" + nameOf(port) + " is " + port.state()
                            + "); check the cable and `ip link`, and on InfiniBand the subnet manager",
                    details);
        }
        if (sources.isEmpty()) {
            String which = settings.gidIndex().isEmpty()
                    ? "; give its interface an address"
                    : " at index " + settings.gidIndex().getAsInt() + "; take VERBENA_GID_INDEX from `verbena info`";
            return new Row(null, nameOf(port) + " has no GID" + which, details);
        }
        Partitions partitions = port.isEthernet() ? Partitions.DEFAULT : partitionsOf(port, details);
        if (partitions.entries().isEmpty()) {
            return new Row(
                    null,
                    nameOf(port)
                            + " is in no partition that may be used; compare VERBENA_PARTITION_KEY with `verbena info`",
                    details);
        }
        String name = device.info().name();
        return new Row(
                new LocalPort(
                        name,
                        port.number(),
                        port.speed(),
                        Topology.nodeOf(name),
                        Topology.trafficClassOf(name, port.number()),
                        sources,
                        partitions),
                "",
                details);
    }

    private List<LocalPort.Source> sourcesOf(PortAttributes port, List<String> details) {
        List<LocalPort.Source> sources = new ArrayList<>();
        int mtu = Math.min(port.activeMtu(), settings.mtu().orElse(Integer.MAX_VALUE));
        List<Integer> unreadable = new ArrayList<>();
        for (int index = 0; index < port.gidTableSize(); index++) {
            try {
                GidEntry entry = device.gid(port.number(), index).orElse(null);
                if (entry == null) {
                    continue;
                }
                details.add("gid: " + nameOf(port) + " index " + index + " is " + entry.gid() + ", " + entry.type());
                if (index == settings.gidIndex().orElse(port.isEthernet() ? index : 0)) {
                    sources.add(new LocalPort.Source(
                            index, PortAddress.of(port, entry, mtu), Topology.prefixLengthOf(entry)));
                }
            } catch (VerbsException e) {
                // It is being removed, or is another container's.
                unreadable.add(index);
            }
        }
        if (!unreadable.isEmpty()) {
            details.add("gid: " + nameOf(port) + " cannot be read at " + unreadable);
        }
        return List.copyOf(sources);
    }

    private Partitions partitionsOf(PortAttributes port, List<String> details) {
        int[] table = IntStream.range(0, port.partitionTableSize())
                .map(index -> partitionKeyAt(port, index))
                .toArray();
        details.add("partitions: " + nameOf(port) + " has " + Partitions.of(table, OptionalInt.empty()));
        return Partitions.of(table, settings.partitionKey());
    }

    /// An entry that cannot be read counts as empty.
    private int partitionKeyAt(PortAttributes port, int index) {
        try {
            return device.partitionKey(port.number(), index);
        } catch (VerbsException unreadable) {
            return 0;
        }
    }
}
