package dev.verbena.ofi;

import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.ofi.binding.Structs.fi_eq_attr;
import dev.verbena.ofi.binding.Structs.fi_info;
import dev.verbena.ofi.binding.Tables.fi_ops_fabric;
import dev.verbena.ofi.binding.Tables.fid_fabric;

/// One provider's network. Thread-safe. Closing it closes all that was opened on it.
public final class OfiFabric implements AutoCloseable {
    final long fabric;
    final Lifetime lifetime;
    private final FabricInfo info;

    private OfiFabric(FabricInfo info, long fabric) {
        this.info = info;
        this.fabric = fabric;
        lifetime = new Lifetime("fabric", () -> Fids.closeParent(fabric, info));
    }

    public static OfiFabric open(FabricInfo info) {
        long fabric = info.use(raw ->
                Fids.open("fi_fabric", result -> Exports.fi_fabric.call(fi_info.fabric_attr.get(raw), result, 0)));
        return new OfiFabric(info, fabric);
    }

    /// Opens the domain that the info names.
    public Domain openDomain(FabricInfo domainInfo) {
        requireOwn(domainInfo);
        return lifetime.holding(
                () -> new Domain(this, domainInfo, open("fi_domain", fi_ops_fabric.domain, domainInfo)));
    }

    /// Opens a queue for the connection events of MSG endpoints.
    public EventQueue openEventQueue(Waiting waiting) {
        return lifetime.holding(() -> {
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(fi_eq_attr.ROOM);
                fi_eq_attr.wait_obj.set(attributes, waiting.waitObject);
                return new EventQueue(this, waiting, open("fi_eq_open", fi_ops_fabric.eq_open, attributes));
            }
        });
    }

    /// Listens for MSG connections at the info's source address.
    public PassiveEndpoint listen(FabricInfo local, EventQueue events) {
        requireOwn(local, EndpointType.MSG);
        Fids.requireSame(this, events.fabric, "the event queue is another fabric's");
        return events.lifetime.holding(
                () -> new PassiveEndpoint(local, events, open("fi_passive_ep", fi_ops_fabric.passive_ep, local)));
    }

    @Override
    public void close() {
        lifetime.close();
    }

    void requireOwn(FabricInfo other, EndpointType type) {
        requireOwn(other);
        if (other.endpointType() != type) {
            throw new IllegalArgumentException(
                    other + " is not for " + type + " endpoints; ask for that type in the hints");
        }
    }

    private void requireOwn(FabricInfo other) {
        if (!other.provider().equals(info.provider())) {
            throw new IllegalArgumentException(other + " cannot be opened on a fabric of " + info.provider());
        }
    }

    private long open(String function, CMethod method, FabricInfo described) {
        return described.use(raw -> open(function, method, raw));
    }

    private long open(String function, CMethod method, long argument) {
        return Fids.open(function, result -> method.call(fid_fabric.ops.get(fabric), fabric, argument, result, 0));
    }
}
