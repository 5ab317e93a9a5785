package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ENODEV;
import static dev.verbena.ffi.libc.Errno.ENOENT;
import static dev.verbena.verbs.binding.Rdmacm.RAI_PASSIVE;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_PS_TCP;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.Rdmacm.rdma_addrinfo;
import dev.verbena.verbs.internal.Calls;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// librdmacm's view of this host. Thread-safe.
@SuppressWarnings("exports")
public final class ConnectionManager {
    /// Reading an event changes its identifier and queue pair, so every call on those is serialized with
    /// it. None waits for the peer, and nothing that can wait for another thread is done under this lock.
    static final Object LOCK = new Object();

    private static final Map<Long, VerbsDevice> DEVICES = new HashMap<>();

    private ConnectionManager() {}

    /// Returns the devices as the connection manager opened them. Its identifiers work only with these.
    ///
    /// They are shared by the whole process, so close what you open on one, and not the device itself.
    public static List<VerbsDevice> devices() {
        long list = list();
        if (list < 0) {
            return List.of();
        }
        try {
            return Verbs.pointers(list).stream()
                    .map(ConnectionManager::deviceOf)
                    .toList();
        } finally {
            Rdmacm.rdma_free_devices.call(list);
        }
    }

    /// Looks up a peer's name and port, which may block.
    public static List<InetSocketAddress> resolve(String host, String service) {
        return lookUp(requireNonNull(host), service, 0, rdma_addrinfo.ai_dst_addr);
    }

    /// Looks up an address to bind, which may block. A null host means every address.
    public static List<InetSocketAddress> resolveLocal(@Nullable String host, String service) {
        return lookUp(host, service, RAI_PASSIVE, rdma_addrinfo.ai_src_addr);
    }

    /// The library keeps a context open while a list names it, so each device holds a list of its own.
    static VerbsDevice deviceOf(long context) {
        synchronized (DEVICES) {
            DEVICES.values().removeIf(device -> !device.lifetime.isOpen());
            return DEVICES.computeIfAbsent(context, _ -> {
                long list = Calls.created("rdma_get_devices", list());
                if (!Verbs.pointers(list).contains(context)) {
                    Rdmacm.rdma_free_devices.call(list);
                    throw new VerbsException(ENODEV, "the RDMA device was removed; close its identifiers");
                }
                return new VerbsDevice(context, true, () -> Rdmacm.rdma_free_devices.call(list));
            });
        }
    }

    /// Returns the end of a sentence about an address that no device has.
    static String usableAddresses() {
        List<String> usable = new ArrayList<>();
        for (VerbsDevice device : devices()) {
            for (int port = 1; port <= device.attributes().portCount(); port++) {
                if (!device.port(port).isEthernet()) {
                    usable.add("the IPoIB address of " + device + " port " + port);
                    continue;
                }
                device.gids(port).stream()
                        .filter(entry -> !entry.gid().isLinkLocal())
                        .forEach(entry -> usable.add(entry.gid() + " on " + device));
            }
        }
        return usable.isEmpty()
                ? "; no RDMA device has an address"
                : "; RDMA devices have " + String.join(", ", new LinkedHashSet<>(usable));
    }

    private static long list() {
        Verbs.load();
        return SignalGuard.around(() -> Calls.attempt(Rdmacm.rdma_get_devices, 0));
    }

    private static List<InetSocketAddress> lookUp(@Nullable String host, String service, int flags, CField wanted) {
        Verbs.load();
        try (Scratch scratch = new Scratch()) {
            long hints = scratch.allocate(rdma_addrinfo.SIZE);
            rdma_addrinfo.ai_flags.set(hints, flags);
            rdma_addrinfo.ai_port_space.set(hints, RDMA_PS_TCP);
            long result = scratch.int64(0);
            // The failure is errno's or one of getaddrinfo's own, and the result does not say which.
            if (Calls.attempt(Rdmacm.rdma_getaddrinfo, scratch.string(host), scratch.string(service), hints, result)
                    != 0) {
                throw new VerbsException(
                        ENOENT,
                        "rdma_getaddrinfo could not resolve " + host + ":" + service
                                + "; check the name, and that this host has an RDMA device");
            }
            List<InetSocketAddress> found = new ArrayList<>();
            for (long entry = RawMemory.getLong(result); entry != 0; entry = rdma_addrinfo.ai_next.get(entry)) {
                InetSocketAddress address = wanted.get(entry) == 0 ? null : SocketAddresses.decode(wanted.get(entry));
                if (address != null) {
                    found.add(address);
                }
            }
            Rdmacm.rdma_freeaddrinfo.call(RawMemory.getLong(result));
            return List.copyOf(found);
        }
    }
}
