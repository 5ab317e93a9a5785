package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ofi.binding.Constants.FI_CONTEXT;
import static dev.verbena.ofi.binding.Constants.FI_CONTEXT2;
import static dev.verbena.ofi.binding.Constants.FI_MR_ALLOCATED;
import static dev.verbena.ofi.binding.Constants.FI_MR_ENDPOINT;
import static dev.verbena.ofi.binding.Constants.FI_MR_HMEM;
import static dev.verbena.ofi.binding.Constants.FI_MR_LOCAL;
import static dev.verbena.ofi.binding.Constants.FI_MR_PROV_KEY;
import static dev.verbena.ofi.binding.Constants.FI_MR_VIRT_ADDR;
import static dev.verbena.ofi.binding.Constants.FI_ORDER_SAS;
import static dev.verbena.ofi.binding.Constants.FI_RM_ENABLED;
import static dev.verbena.ofi.binding.Constants.FI_RX_CQ_DATA;
import static dev.verbena.ofi.binding.Constants.FI_TC_DSCP;
import static dev.verbena.ofi.binding.Constants.FI_THREAD_COMPLETION;
import static dev.verbena.ofi.binding.Constants.FI_THREAD_SAFE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Libc;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.ofi.binding.Structs.fi_domain_attr;
import dev.verbena.ofi.binding.Structs.fi_ep_attr;
import dev.verbena.ofi.binding.Structs.fi_fabric_attr;
import dev.verbena.ofi.binding.Structs.fi_info;
import dev.verbena.ofi.binding.Structs.fi_rx_attr;
import dev.verbena.ofi.binding.Structs.fi_tx_attr;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// What to look for in [Libfabric#discover]. Whatever is not set matches anything. Belongs to one thread.
///
/// It holds nothing native, and may be changed and used again.
@SuppressWarnings("exports")
public final class Hints {
    /// The rules that this API follows on the user's behalf.
    private static final long MODES = FI_CONTEXT | FI_CONTEXT2 | FI_RX_CQ_DATA;

    private static final int MR_MODES =
            FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT | FI_MR_HMEM;

    @Nullable
    String node;

    @Nullable
    String service;

    @Nullable
    String domain;

    boolean nodeIsLocal;
    int trafficClass;
    final Set<EndpointOption> options = EnumSet.noneOf(EndpointOption.class);

    private @Nullable String provider;
    private @Nullable Address source;
    private @Nullable Address destination;
    private int endpointType;
    private long capabilities;
    private long order;

    /// Starts with hints that match everything.
    public Hints() {}

    /// Names the provider, such as `tcp` or `tcp;ofi_rxm`.
    public Hints provider(String name) {
        provider = requireNonNull(name);
        return this;
    }

    /// Names the domain, which is usually a device or a network interface.
    public Hints domain(String name) {
        domain = requireNonNull(name);
        return this;
    }

    public Hints endpointType(EndpointType type) {
        if (type == EndpointType.UNKNOWN) {
            throw new IllegalArgumentException("ask for MSG or RDM, or leave the endpoint type out");
        }
        endpointType = type.code;
        return this;
    }

    /// Adds capabilities that the endpoint must have.
    public Hints capabilities(Capability... wanted) {
        for (Capability capability : wanted) {
            capabilities |= capability.bit;
        }
        return this;
    }

    /// Asks that one peer's messages be matched in the order in which they were sent.
    public Hints orderedSends() {
        order = FI_ORDER_SAS;
        return this;
    }

    /// Asks for a DSCP, from 0 to 63, on what endpoints send. Most providers ignore it, and `cxi` then opens no
    /// endpoint.
    public Hints dscp(int value) {
        trafficClass = FI_TC_DSCP | Objects.checkIndex(value, 64);
        return this;
    }

    /// Adds options for every endpoint of a domain that is opened with a resulting info.
    public Hints options(EndpointOption... wanted) {
        options.addAll(List.of(wanted));
        return this;
    }

    /// Gives this side's address, in place of any earlier source.
    public Hints source(Address address) {
        source = whole(address);
        return nodeIsLocal ? forgetName() : this;
    }

    /// Gives this side's name for the provider to resolve, in place of any earlier source.
    ///
    /// @throws IllegalStateException if the destination is a name too
    public Hints source(@Nullable String node, @Nullable String service) {
        return resolve(node, service, true);
    }

    /// Gives the peer's address, in place of any earlier destination.
    public Hints destination(Address address) {
        destination = whole(address);
        return nodeIsLocal ? this : forgetName();
    }

    /// Gives the peer's name for the provider to resolve, in place of any earlier destination.
    ///
    /// @throws IllegalStateException if the source is a name too
    public Hints destination(@Nullable String node, @Nullable String service) {
        return resolve(node, service, false);
    }

    @Override
    public String toString() {
        StringJoiner text = new StringJoiner(", ", "Hints[", "]");
        BiConsumer<String, @Nullable Object> show = (name, value) -> {
            if (value != null) {
                text.add(name + "=" + value);
            }
        };
        show.accept("provider", provider);
        show.accept("domain", domain);
        show.accept(
                "endpointType",
                Stream.of(EndpointType.MSG, EndpointType.RDM)
                        .filter(type -> type.code == endpointType)
                        .findFirst()
                        .orElse(null));
        show.accept("capabilities", Capability.allIn(capabilities));
        show.accept("orderedSends", order != 0);
        show.accept("dscp", trafficClass == 0 ? null : trafficClass & ~FI_TC_DSCP);
        show.accept("options", options.isEmpty() ? null : options);
        show.accept("source", source);
        show.accept("destination", destination);
        show.accept(nodeIsLocal ? "sourceNode" : "destinationNode", node);
        show.accept(nodeIsLocal ? "sourceService" : "destinationService", service);
        return text.toString();
    }

    /// Returns an `fi_info` for the caller to free. `fi_freeinfo` frees its members too, so they are malloc's.
    long toNative() {
        if (source != null && destination != null && source.exactFormat() != destination.exactFormat()) {
            throw new IllegalArgumentException(source + " and " + destination + " are of different families");
        }
        long info = Exports.fi_dupinfo.call(0);
        if (info == 0) {
            throw OfiException.of("fi_allocinfo", ENOMEM, "");
        }
        fi_info.caps.set(info, capabilities);
        fi_info.mode.set(info, MODES);
        fi_ep_attr.type.set(fi_info.ep_attr.get(info), endpointType);
        fi_tx_attr.msg_order.set(fi_info.tx_attr.get(info), order);
        fi_rx_attr.msg_order.set(fi_info.rx_attr.get(info), order);
        fi_fabric_attr.prov_name.set(fi_info.fabric_attr.get(info), duplicate(provider));
        long attributes = fi_info.domain_attr.get(info);
        fi_domain_attr.name.set(attributes, duplicate(domain));
        // Our queues already keep to one thread, so shm may skip its locks. Other providers also reach
        // a queue from their event queues and their own threads.
        fi_domain_attr.threading.set(attributes, "shm".equals(provider) ? FI_THREAD_COMPLETION : FI_THREAD_SAFE);
        // Without it, a full queue or a message with no buffer is an error and not "try again".
        fi_domain_attr.resource_mgmt.set(attributes, FI_RM_ENABLED);
        fi_domain_attr.mr_mode.set(attributes, MR_MODES);
        setAddress(info, fi_info.src_addr, fi_info.src_addrlen, source);
        setAddress(info, fi_info.dest_addr, fi_info.dest_addrlen, destination);
        return info;
    }

    private Hints resolve(@Nullable String name, @Nullable String port, boolean local) {
        if (name == null && port == null) {
            throw new IllegalArgumentException("give a node or a service");
        }
        if ((node != null || service != null) && nodeIsLocal != local) {
            throw new IllegalStateException(
                    "libfabric resolves a name for only one side; give the other as an Address");
        }
        node = name;
        service = port;
        nodeIsLocal = local;
        source = local ? null : source;
        destination = local ? destination : null;
        return this;
    }

    /// Drops the name that was to be resolved, because libfabric would use it in preference to an address.
    private Hints forgetName() {
        node = null;
        service = null;
        nodeIsLocal = false;
        return this;
    }

    /// libfabric copies the given length, and then reads what the family needs.
    private static Address whole(Address address) {
        address.requireFormat(address.format());
        return address;
    }

    private static void setAddress(long info, CField pointer, CField length, @Nullable Address address) {
        if (address != null) {
            fi_info.addr_format.set(info, address.format());
            pointer.set(info, duplicate(address.padded()));
            length.set(info, address.length());
        }
    }

    private static long duplicate(@Nullable String text) {
        return text == null ? 0 : duplicate(text.getBytes(UTF_8));
    }

    private static long duplicate(byte[] bytes) {
        long copy = Libc.calloc.call(bytes.length + 1L, 1);
        if (copy == 0) {
            throw OfiException.of("calloc", ENOMEM, "");
        }
        RawMemory.setBytes(copy, bytes);
        return copy;
    }
}
