package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EAGAIN;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.ofi.PendingOperations.Slot;
import dev.verbena.ofi.binding.Tables.fi_ops_ep;
import dev.verbena.ofi.binding.Tables.fid_ep;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// An enabled endpoint. Belongs to its completion queue's thread, except for [#close]. Later releases
/// may add more kinds.
///
/// A post returns false if there is no room: poll the queue and try again. Otherwise it completes
/// exactly once, with its token, and its part of the region is on loan until then. An inject has no
/// completion, and its source is free on return.
public abstract sealed class OfiEndpoint implements AutoCloseable permits MsgEndpoint, RdmEndpoint {
    private static final long LARGEST_INJECT = 1 << 16;

    final CompletionQueue queue;
    final long endpoint;
    final Lifetime lifetime = new Lifetime("endpoint", this::destroy);

    private final NativeBlocks blocks = new NativeBlocks();
    private final FabricInfo info;
    private final Set<MemoryRegion> boundRegions = new HashSet<>();
    private final MemorySegment injected;
    private final EndpointCalls calls;

    OfiEndpoint(FabricInfo info, CompletionQueue queue, long endpoint) {
        this.info = info;
        this.queue = queue;
        this.endpoint = endpoint;
        calls = new EndpointCalls(endpoint, queue.critical, blocks);
        injected = blocks.allocate(Math.min(info.injectSize(), LARGEST_INJECT), Long.BYTES);
        queue.domain.endpoints.incrementAndGet();
    }

    public final FabricInfo info() {
        return info;
    }

    /// Returns the address at which peers reach this endpoint.
    public final Address localAddress() {
        return whileOpen(() -> Fids.name(endpoint, info.addressFormat()));
    }

    /// Posts a buffer for the next untagged message.
    public final boolean receive(MemoryRegion region, long offset, long length, long token) {
        return post(Call.RECEIVE, null, region, offset, length, 0, 0, token);
    }

    /// Asks the provider to cancel the pending operations that have a token. Each still completes: as
    /// cancelled, or as usual if it was too late. Most providers can cancel only receives.
    public final void cancel(long token) {
        whileOpen(() -> {
            for (Slot slot : queue.pending.of(this)) {
                if (slot.token == token) {
                    fi_ops_ep.cancel.call(fid_ep.ops.get(endpoint), endpoint, slot.context);
                }
            }
            return token;
        });
    }

    /// Destroys the endpoint. Its pending operations complete as cancelled, at the queue's next poll.
    @Override
    public final void close() {
        queue.exclusively(lifetime::close);
    }

    /// Returns the provider's handle for a peer, after checking that this endpoint may use it now.
    abstract long handleOf(@Nullable Peer peer, Call call);

    abstract void destroyed();

    final <T> T whileOpen(Supplier<T> action) {
        return queue.whileOpen(lifetime, action);
    }

    final void adopt(MemoryRegion region) {
        boundRegions.removeIf(MemoryRegion::isDeregistered);
        boundRegions.add(region);
    }

    final boolean transfer(
            Call call,
            @Nullable Peer peer,
            MemoryRegion region,
            long offset,
            long length,
            RemoteBuffer remote,
            long remoteOffset,
            long token) {
        // Providers leave this to the target, and shm does not check at all.
        Objects.checkFromIndexSize(remoteOffset, length, remote.size());
        return post(call, peer, region, offset, length, remote.address() + remoteOffset, remote.key(), token);
    }

    /// Posts an operation. `first` and `second` are a tag and its ignore mask, or a remote address and key.
    @SuppressWarnings("ReferenceEquality")
    final boolean post(
            Call call,
            @Nullable Peer peer,
            MemoryRegion region,
            long offset,
            long length,
            long first,
            long second,
            long token) {
        Objects.checkFromIndexSize(offset, length, region.size);
        // A software provider would write to it with the processor, whatever the registration allows.
        if (region.readOnly && call.fillsBuffer()) {
            throw new IllegalArgumentException(
                    "the region is read-only, so it cannot be the target of a receive or a read");
        }
        Object user = region.user;
        if ((user != queue.domain && user != this) || !info.has(call.needs) || length > info.maxMessageSize()) {
            refuse(call, region, length);
        }
        Turn turn = queue.guard.enter();
        try {
            lifetime.requireOpen();
            long handle = handleOf(peer, call);
            Slot slot = queue.pending.peek();
            if (slot == null) {
                return false;
            }
            region.lifetime.retain();
            long status = calls.post(
                    call, region.address + offset, length, region.descriptor, handle, first, second, slot.context);
            if (status == 0) {
                queue.pending.take(slot, this, call.kind, region, peer, token);
                return true;
            }
            region.lifetime.release();
            return noRoom(call.function, status);
        } finally {
            turn.exit();
        }
    }

    /// The source is copied first, so it may be on the heap, or in an arena that another thread closes.
    final boolean inject(Call call, @Nullable Peer peer, MemorySegment source, long offset, int length, long tag) {
        if (length > injected.byteSize() || !info.has(call.needs)) {
            requireCapability(call.needs);
            throw new IllegalArgumentException(
                    "an inject carries at most " + injected.byteSize() + " bytes, not " + length + "; send instead");
        }
        Turn turn = queue.guard.enter();
        try {
            lifetime.requireOpen();
            long handle = handleOf(peer, call);
            MemorySegment.copy(source, offset, injected, 0, length);
            long status = calls.inject(call, injected.address(), length, handle, tag);
            return status == 0 || noRoom(call == Call.SEND ? "fi_inject" : "fi_tinject", status);
        } finally {
            turn.exit();
        }
    }

    final void requireCapability(Capability capability) {
        if (!info.has(capability)) {
            throw new UnsupportedOperationException(
                    "the endpoint lacks Capability." + capability + "; ask for it in the hints");
        }
    }

    private void refuse(Call call, MemoryRegion region, long length) {
        requireCapability(call.needs);
        Fids.requireSame(queue.domain, region.domain, "the region is registered with another domain");
        if (length > info.maxMessageSize()) {
            throw new IllegalArgumentException(
                    "this provider moves at most " + info.maxMessageSize() + " bytes at once, not " + length);
        }
        throw MemoryRegion.unbound();
    }

    private static boolean noRoom(String function, long status) {
        if (status != -EAGAIN) {
            throw OfiException.of(function, status, "");
        }
        return false;
    }

    private void destroy() {
        boundRegions.forEach(MemoryRegion::deregister);
        queue.endpointFreed();
        Fids.close(endpoint);
        queue.domain.endpoints.decrementAndGet();
        blocks.free();
        destroyed();
        queue.cancelAllOf(this);
        boundRegions.forEach(MemoryRegion::close);
    }
}
