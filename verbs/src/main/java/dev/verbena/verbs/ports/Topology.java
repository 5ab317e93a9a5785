package dev.verbena.verbs.ports;

import static java.util.Objects.requireNonNullElse;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.GidEntry;
import dev.verbena.verbs.binding.Scheduler;
import java.io.IOException;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/// What the kernel says of devices, interfaces and processors, and libibverbs does not.
public final class Topology {
    /// DSCP 26 with an ECN bit, which lossless RoCE networks are usually set up for.
    private static final int USUAL_TRAFFIC_CLASS = 106;

    private static final int IPV4_PREFIX = 96;

    private Topology() {}

    /// Returns the folder of RDMA devices. libibverbs reads `SYSFS_PATH` too.
    public static Path devices() {
        return Path.of(requireNonNullElse(System.getenv("SYSFS_PATH"), "/sys"), "class/infiniband");
    }

    /// Returns the calling thread's NUMA node, or -1.
    public static int currentNode() {
        try (Scratch scratch = new Scratch()) {
            long node = scratch.int32(-1);
            return Scheduler.getcpu.exists() && Scheduler.getcpu.call(0, node) == 0 ? RawMemory.getInt(node) : -1;
        }
    }

    static int nodeOf(String device) {
        return number(device + "/device/numa_node", "").orElse(-1);
    }

    /// Only NVIDIA's own driver has this file.
    static int trafficClassOf(String device, int port) {
        return number(device + "/tc/" + port + "/traffic_class", "Global tclass=")
                .filter(value -> value <= 255)
                .orElse(USUAL_TRAFFIC_CLASS);
    }

    /// Returns how many bits of a RoCE GID name its subnet. If its interface cannot be seen, it is the usual
    /// number.
    static int prefixLengthOf(GidEntry entry) {
        boolean ipv4 = entry.gid().isIpv4();
        return (ipv4 ? IPV4_PREFIX : 0)
                + addressesOf(entry.interfaceIndex()).stream()
                        .filter(address -> Gid.of(address.getAddress()).equals(entry.gid()))
                        .mapToInt(InterfaceAddress::getNetworkPrefixLength)
                        .findFirst()
                        .orElse(ipv4 ? 24 : 64);
    }

    private static List<InterfaceAddress> addressesOf(int index) {
        try {
            NetworkInterface found = index <= 0 ? null : NetworkInterface.getByIndex(index);
            return found == null ? List.of() : found.getInterfaceAddresses();
        } catch (IOException unknown) {
            return List.of();
        }
    }

    private static Optional<Integer> number(String file, String label) {
        try {
            Matcher found = Pattern.compile(label + "(\\d{1,9})")
                    .matcher(Files.readString(devices().resolve(file)));
            return found.lookingAt() ? Optional.of(Integer.valueOf(found.group(1))) : Optional.empty();
        } catch (IOException absent) {
            return Optional.empty();
        }
    }
}
