package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ofi.binding.Constants.FI_CQ_FORMAT_MSG;
import static dev.verbena.ofi.binding.Constants.FI_CQ_FORMAT_TAGGED;
import static dev.verbena.ofi.binding.Constants.FI_ENOPROTOOPT;
import static dev.verbena.ofi.binding.Constants.FI_OPT_ENDPOINT;
import static dev.verbena.ofi.binding.Constants.FI_RECV;
import static dev.verbena.ofi.binding.Constants.FI_SEND;
import static dev.verbena.ofi.binding.Constants.FI_WAIT_POLLFD;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CMethod;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Structs.fi_av_attr;
import dev.verbena.ofi.binding.Structs.fi_cq_attr;
import dev.verbena.ofi.binding.Tables.fi_ops_domain;
import dev.verbena.ofi.binding.Tables.fi_ops_ep;
import dev.verbena.ofi.binding.Tables.fid_domain;
import dev.verbena.ofi.binding.Tables.fid_ep;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// One device of a fabric, which owns queues, endpoints and registered memory. Thread-safe.
///
/// Closing it closes them all.
public final class Domain implements AutoCloseable {
    final OfiFabric fabric;
    final long domain;
    final Lifetime lifetime;
    final AtomicInteger endpoints = new AtomicInteger();

    private final FabricInfo info;
    private final Set<EndpointOption> refused = ConcurrentHashMap.newKeySet();

    Domain(OfiFabric fabric, FabricInfo info, long domain) {
        this.fabric = fabric;
        this.info = info;
        this.domain = domain;
        lifetime = new Lifetime("domain", () -> Fids.closeParent(domain, info));
        lifetime.dependOn(fabric.lifetime, this::close);
    }

    public FabricInfo info() {
        return info;
    }

    /// Returns whether the provider refused one of the [Hints#options] for an endpoint, which then opened without
    /// it.
    public boolean hasRefused(EndpointOption option) {
        return refused.contains(option);
    }

    /// Opens a completion queue.
    ///
    /// @param size how many operations may be pending on all of its endpoints together
    public CompletionQueue openCompletionQueue(int size, Waiting waiting) {
        if (size < 1) {
            throw new IllegalArgumentException("a completion queue needs a positive size, not " + size);
        }
        // shm's blocking read ignores its timeout in 1.17, and spins in 2.x.
        Waiting possible = waiting == Waiting.BLOCK && info.isShm() ? Waiting.POLL : waiting;
        return lifetime.holding(() -> {
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(fi_cq_attr.ROOM);
                fi_cq_attr.size.set(attributes, entriesFor(size, info.provider(), info.receiveQueueSize()));
                fi_cq_attr.format.set(attributes, info.mayHaveTags() ? FI_CQ_FORMAT_TAGGED : FI_CQ_FORMAT_MSG);
                boolean mirrored = possible == Waiting.DESCRIPTOR && PollSetMirror.isWorthwhile(info);
                fi_cq_attr.wait_obj.set(attributes, mirrored ? FI_WAIT_POLLFD : possible.waitObject);
                return new CompletionQueue(
                        this, size, possible, mirrored, open("fi_cq_open", fi_ops_domain.cq_open, attributes));
            }
        });
    }

    /// Opens a table of peers for the RDM endpoints of one completion queue.
    public AddressVector openAddressVector(CompletionQueue queue) {
        return on(queue, () -> {
            try (Scratch scratch = new Scratch()) {
                return new AddressVector(
                        queue, open("fi_av_open", fi_ops_domain.av_open, scratch.allocate(fi_av_attr.ROOM)));
            }
        });
    }

    /// Opens and enables an unconnected endpoint, which completes on the address vector's queue.
    public RdmEndpoint openRdmEndpoint(FabricInfo endpointInfo, AddressVector peers) {
        fabric.requireOwn(endpointInfo, EndpointType.RDM);
        fabric.requireOwn(info, EndpointType.RDM);
        return on(
                peers.queue,
                () -> peers.lifetime.holding(() ->
                        new RdmEndpoint(endpointInfo, peers, openEndpoint(endpointInfo, peers.queue, peers.vector))));
    }

    /// Opens and enables an endpoint for [MsgEndpoint#connect].
    public MsgEndpoint openMsgEndpoint(FabricInfo endpointInfo, CompletionQueue queue, EventQueue events) {
        fabric.requireOwn(endpointInfo, EndpointType.MSG);
        return openMsgEndpoint(endpointInfo, queue, events, null);
    }

    /// Opens and enables the endpoint that answers a request. Post receives, then call [MsgEndpoint#accept].
    ///
    /// If the provider cannot open it, the client is rejected.
    public MsgEndpoint openMsgEndpoint(Event.ConnectionRequest request, CompletionQueue queue, EventQueue events) {
        Fids.requireSame(fabric, request.listener().fabric, "the request came to another fabric");
        return openMsgEndpoint(request.info, queue, events, request);
    }

    /// Allocates and registers zeroed memory, which is freed with the region.
    public MemoryRegion allocate(long size, MemoryAccess... access) {
        if (size < 1) {
            throw new IllegalArgumentException("a region needs a positive size, not " + size);
        }
        Pages pages = allocatePages(size);
        // An shm peer that was told the address copies to it directly, registered or not.
        boolean exposed = info.isShm() && access.length > 0;
        try {
            return MemoryRegion.register(
                    this, DeviceMemory.of(pages.segment()), exposed ? pages::retire : pages::free, access);
        } catch (RuntimeException e) {
            pages.free();
            throw e;
        }
    }

    /// Registers memory from `Arena.ofAuto()` or `Arena.global()`, and keeps it alive.
    ///
    /// @throws IllegalArgumentException for any other memory, which could be freed under the provider, and for a
    ///     read-only segment with `REMOTE_WRITE`
    public MemoryRegion register(MemorySegment memory, MemoryAccess... access) {
        Pages.requireUnclosable(memory, "registerKeptAliveByCaller");
        return MemoryRegion.register(this, DeviceMemory.of(memory), () -> {}, access);
    }

    /// Registers any native memory, on the caller's promise that it stays allocated, mapped and whole
    /// until `released` has run. Breaking the promise can crash the JVM.
    ///
    /// @param released runs once, on whichever thread ends the region's last use; not at all if this throws
    /// @throws IllegalArgumentException for a read-only segment with `REMOTE_WRITE`
    public MemoryRegion registerKeptAliveByCaller(MemorySegment memory, Runnable released, MemoryAccess... access) {
        Pages.requireNative(memory);
        return MemoryRegion.register(this, DeviceMemory.of(memory), requireNonNull(released), access);
    }

    /// Registers a device's memory, on the caller's promise that the description is true and that the
    /// memory stays allocated until `released` has run.
    ///
    /// @throws UnsupportedOperationException without [Capability#DEVICE_MEMORY], or for a dmabuf before
    ///     libfabric 1.20
    public MemoryRegion registerKeptAliveByCaller(DeviceMemory memory, Runnable released, MemoryAccess... access) {
        boolean dmabuf = memory.dmabuf >= 0;
        if (dmabuf && Libfabric.apiVersion() < Libfabric.V1_20) {
            throw new UnsupportedOperationException(
                    "registering a dmabuf needs libfabric 1.20 or later, and this is " + Libfabric.version());
        }
        // Without the capability a provider takes a device's address, or a dmabuf's descriptor, for a pointer.
        if ((dmabuf || memory.owner != DeviceMemory.Interface.SYSTEM) && !info.has(Capability.DEVICE_MEMORY)) {
            throw new UnsupportedOperationException(
                    info + " was not opened for device memory; ask for Capability.DEVICE_MEMORY in the hints");
        }
        return MemoryRegion.register(this, memory, requireNonNull(released), access);
    }

    @Override
    public void close() {
        lifetime.close();
    }

    /// Returns the size to open a completion queue with. In 1.17, the verbs provider reserves a whole receive queue's
    /// worth of entries for each endpoint while it can, and lets sends use only the rest. If the size were an exact
    /// multiple of that, no send would ever find room.
    static long entriesFor(int size, String provider, long receiveQueueSize) {
        boolean reserves = provider.equals("verbs") && receiveQueueSize > 0;
        return reserves ? (size / receiveQueueSize + 1) * receiveQueueSize - 1 : size;
    }

    static Pages allocatePages(long size) {
        try {
            return new Pages(size);
        } catch (IOException e) {
            throw new OfiException(ENOMEM, "could not allocate " + size + " bytes (" + e.getMessage() + ")");
        }
    }

    private MsgEndpoint openMsgEndpoint(
            FabricInfo endpointInfo,
            CompletionQueue queue,
            EventQueue events,
            Event.@Nullable ConnectionRequest request) {
        Fids.requireSame(fabric, events.fabric, "the event queue is another fabric's");
        return on(
                queue,
                () -> events.lifetime.holding(() -> {
                    long endpoint = request == null
                            ? openEndpoint(endpointInfo, queue, events.queue)
                            : enable(request.open(() -> createEndpoint(endpointInfo)), queue, events.queue);
                    return new MsgEndpoint(endpointInfo, queue, events, endpoint, request != null);
                }));
    }

    private long openEndpoint(FabricInfo endpointInfo, CompletionQueue queue, long partner) {
        return enable(createEndpoint(endpointInfo), queue, partner);
    }

    private long createEndpoint(FabricInfo endpointInfo) {
        try {
            return endpointInfo.use(raw -> open("fi_endpoint", fi_ops_domain.endpoint, raw));
        } catch (OfiException e) {
            throw withLimit(e);
        }
    }

    /// Adds the domain's limit on endpoints to a failure's message, if the limit has been reached. It is not enforced
    /// beforehand, since most providers allow more than they state.
    private OfiException withLimit(OfiException failure) {
        long most = info.maxEndpoints();
        return most == 0 || endpoints.get() < most
                ? failure
                : new OfiException(
                        failure.errno(),
                        failure.getMessage() + "; " + info.domainName() + " supports " + most + " endpoints, and has "
                                + endpoints.get() + " open; use fewer workers or endpoints");
    }

    private void setOptions(long endpoint) {
        try (Scratch scratch = new Scratch()) {
            for (EndpointOption option : info.options) {
                long status = option.isKnown()
                        ? fi_ops_ep.setopt.call(
                                fid_ep.ops.get(endpoint), endpoint, FI_OPT_ENDPOINT, option.code, scratch.int32(0), 1)
                        : 0;
                if (status < 0 && status != -FI_ENOPROTOOPT && status != -ENOSYS) {
                    refused.add(option);
                }
            }
        }
    }

    private long enable(long endpoint, CompletionQueue queue, long partner) {
        try {
            Fids.prepare(endpoint, () -> {
                setOptions(endpoint);
                Fids.bind("fi_ep_bind", endpoint, partner, 0);
                Fids.bind("fi_ep_bind", endpoint, queue.queue, FI_SEND | FI_RECV);
                Fids.enable("fi_enable", endpoint);
            });
            return endpoint;
        } catch (OfiException e) {
            queue.endpointFreed();
            throw withLimit(e);
        }
    }

    private <T> T on(CompletionQueue queue, Supplier<T> action) {
        Fids.requireSame(this, queue.domain, "the completion queue is another domain's");
        return queue.whileOpen(queue.lifetime, action);
    }

    private long open(String function, CMethod method, long argument) {
        return Fids.open(function, result -> method.call(fid_domain.ops.get(domain), domain, argument, result, 0));
    }
}
