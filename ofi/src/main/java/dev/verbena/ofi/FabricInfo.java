package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_BUS_PCI;
import static dev.verbena.ofi.binding.Constants.FI_MR_ENDPOINT;
import static dev.verbena.ofi.binding.Constants.FI_MR_VIRT_ADDR;
import static dev.verbena.ofi.binding.Constants.FI_TYPE_INFO;

import dev.verbena.ffi.CField;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.ofi.binding.Structs.fi_bus_attr;
import dev.verbena.ofi.binding.Structs.fi_domain_attr;
import dev.verbena.ofi.binding.Structs.fi_ep_attr;
import dev.verbena.ofi.binding.Structs.fi_fabric_attr;
import dev.verbena.ofi.binding.Structs.fi_info;
import dev.verbena.ofi.binding.Structs.fi_link_attr;
import dev.verbena.ofi.binding.Structs.fi_rx_attr;
import dev.verbena.ofi.binding.Structs.fi_tx_attr;
import dev.verbena.ofi.binding.Structs.fid_nic;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.Stream;

/// One way to communicate that a provider offers. Immutable; the collector frees it.
public final class FabricInfo {
    private static final Cleaner CLEANER = Cleaner.create();

    final Set<EndpointOption> options;

    private final long info;
    private final String provider;
    private final String fabricName;
    private final String domainName;
    private final int endpointType;
    private final int addressFormat;
    private final int mrMode;
    private final long capabilities;
    private final long maxMessageSize;
    private final long injectSize;
    private final long sendQueueSize;
    private final long receiveQueueSize;
    private final long keySize;

    /// Takes ownership of one `fi_info`.
    FabricInfo(long info, Set<EndpointOption> options) {
        this.info = info;
        this.options = Set.copyOf(options);
        long domain = fi_info.domain_attr.get(info);
        provider = RawMemory.getString(fi_fabric_attr.prov_name.get(fi_info.fabric_attr.get(info)));
        fabricName = RawMemory.getString(fi_fabric_attr.name.get(fi_info.fabric_attr.get(info)));
        domainName = RawMemory.getString(fi_domain_attr.name.get(domain));
        endpointType = fi_ep_attr.type.getInt(fi_info.ep_attr.get(info));
        addressFormat = fi_info.addr_format.getInt(info);
        mrMode = fi_domain_attr.mr_mode.getInt(domain);
        capabilities = fi_info.caps.get(info);
        maxMessageSize = size(fi_ep_attr.max_msg_size.get(fi_info.ep_attr.get(info)));
        injectSize = size(fi_tx_attr.inject_size.get(fi_info.tx_attr.get(info)));
        sendQueueSize = size(fi_tx_attr.size.get(fi_info.tx_attr.get(info)));
        receiveQueueSize = size(fi_rx_attr.size.get(fi_info.rx_attr.get(info)));
        keySize = fi_domain_attr.mr_key_size.get(domain);
        CLEANER.register(this, () -> Exports.fi_freeinfo.call(info));
    }

    /// Takes a list apart, so that each entry is freed alone.
    static List<FabricInfo> adoptAll(long first, Hints hints) {
        List<FabricInfo> all = new ArrayList<>();
        for (long entry = first; entry != 0; ) {
            long next = fi_info.next.get(entry);
            fi_info.next.set(entry, 0);
            if (hints.trafficClass != 0) {
                // Few providers copy the traffic class from the hints to their results, so it is set here.
                fi_tx_attr.tclass.set(fi_info.tx_attr.get(entry), hints.trafficClass);
            }
            all.add(new FabricInfo(entry, hints.options));
            entry = next;
        }
        return List.copyOf(all);
    }

    /// Returns the provider's name. A layered one has both, as in `tcp;ofi_rxm`.
    public String provider() {
        return provider;
    }

    public String fabricName() {
        return fabricName;
    }

    public String domainName() {
        return domainName;
    }

    public EndpointType endpointType() {
        return Stream.of(EndpointType.values())
                .filter(type -> type.code == endpointType)
                .findFirst()
                .orElse(EndpointType.UNKNOWN);
    }

    public boolean has(Capability capability) {
        return (capabilities & capability.bit) != 0;
    }

    /// Returns all that it [#has], in the order of [Capability].
    public List<Capability> capabilities() {
        return Capability.allIn(capabilities);
    }

    /// Returns the [Address#format] of this provider's endpoints.
    public int addressFormat() {
        return addressFormat;
    }

    /// Returns the address that an endpoint would be given, if it is known yet.
    public Optional<Address> source() {
        return address(fi_info.src_addr, fi_info.src_addrlen);
    }

    /// Returns the resolved address of the hints' destination, if they had one.
    public Optional<Address> destination() {
        return address(fi_info.dest_addr, fi_info.dest_addrlen);
    }

    /// Returns the most that one send, read or write may move.
    public long maxMessageSize() {
        return maxMessageSize;
    }

    /// Returns the most that one inject may send.
    public long injectSize() {
        return injectSize;
    }

    public long sendQueueSize() {
        return sendQueueSize;
    }

    public long receiveQueueSize() {
        return receiveQueueSize;
    }

    /// Returns the speed of the adapter's link in bits per second, or 0 if the provider does not say.
    public long linkSpeed() {
        return use(raw -> {
            long link = ofAdapter(raw, fid_nic.link_attr);
            return link == 0 ? 0 : size(fi_link_attr.speed.get(link));
        });
    }

    /// Returns the adapter's place on the PCI bus, such as `0000:3b:00.0`, if the provider says.
    public Optional<String> pciAddress() {
        return use(raw -> {
            long bus = ofAdapter(raw, fid_nic.bus_attr);
            return bus == 0 || fi_bus_attr.bus_type.getInt(bus) != FI_BUS_PCI
                    ? Optional.empty()
                    : Optional.of("%04x:%02x:%02x.%x"
                            .formatted(
                                    fi_bus_attr.attr$pci$domain_id.get(bus),
                                    fi_bus_attr.attr$pci$bus_id.get(bus),
                                    fi_bus_attr.attr$pci$device_id.get(bus),
                                    fi_bus_attr.attr$pci$function_id.get(bus)));
        });
    }

    /// Returns whether each region needs [MemoryRegion#bind] before use, as on `cxi`.
    public boolean bindsRegionsToEndpoints() {
        return (mrMode & FI_MR_ENDPOINT) != 0;
    }

    /// Returns every attribute, in libfabric's own words.
    public String describe() {
        // fi_tostr writes to one static buffer.
        synchronized (CLEANER) {
            return use(raw -> RawMemory.getString(Exports.fi_tostr.call(raw, FI_TYPE_INFO)));
        }
    }

    @Override
    public String toString() {
        return provider + " " + endpointType() + " on " + domainName;
    }

    /// Lends the `fi_info` to a call.
    <T> T use(LongFunction<T> call) {
        try {
            return call.apply(info);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    long maxEndpoints() {
        return use(raw -> size(fi_domain_attr.ep_cnt.get(fi_info.domain_attr.get(raw))));
    }

    boolean usesVirtualAddresses() {
        return (mrMode & FI_MR_VIRT_ADDR) != 0;
    }

    /// Returns the bits that a key chosen by us may have. All ones means "no key", so the top bit is left out.
    long keyMask() {
        return keySize == 0 || keySize >= Long.BYTES ? Long.MAX_VALUE : (1L << (8 * keySize - 1)) - 1;
    }

    /// Only RDM endpoints have tags here, and `verbs` refuses a queue with room for them.
    boolean mayHaveTags() {
        return endpointType() == EndpointType.RDM;
    }

    boolean isLayered() {
        return provider.contains(";");
    }

    boolean isShm() {
        return provider.equals("shm");
    }

    private Optional<Address> address(CField pointer, CField length) {
        return use(raw -> pointer.get(raw) == 0 || length.get(raw) == 0
                ? Optional.empty()
                : Optional.of(Address.of(addressFormat, RawMemory.getBytes(pointer.get(raw), length.get(raw)))));
    }

    private static long ofAdapter(long raw, CField attributes) {
        long adapter = fi_info.nic.get(raw);
        return adapter == 0 ? 0 : attributes.get(adapter);
    }

    private static long size(long unsigned) {
        return unsigned < 0 ? Long.MAX_VALUE : unsigned;
    }
}
