package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.DvQueues.MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_LOCAL_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_ATOMIC;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_ACCESS_REMOTE_WRITE;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.mlx5.binding.DvQueues;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_mkey;
import dev.verbena.mlx5.binding.DvQueues.mlx5dv_mkey_init_attr;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Internals;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/// A memory key that shows a peer several ranges of regions as one buffer. Thread-safe. It closes with its
/// domain, or with any region that it is bound to.
public final class IndirectKey extends Resource {
    /// A part of a region. Immutable.
    public record Range(MemoryRegion region, long offset, long length) {}

    /// The regions that the key keeps alive, and how many of their bytes it shows.
    private record Binding(Lifetime regions, long size) {}

    private static final int RIGHTS =
            IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;

    private final ProtectionDomain domain;
    private final AtomicReference<@Nullable Binding> binding;
    private final int capacity;
    private final int remoteKey;

    private IndirectKey(ProtectionDomain domain, long key, int capacity, AtomicReference<@Nullable Binding> binding) {
        super(domain.device(), "indirect key", key, () -> {
            Calls.run(DvQueues.mlx5dv_destroy_mkey, key);
            release(binding.getAndSet(null));
        });
        this.domain = domain;
        this.binding = binding;
        this.capacity = capacity;
        remoteKey = mlx5dv_mkey.rkey.getInt(key);
    }

    static IndirectKey open(VerbsDevice device, ProtectionDomain domain, int ranges) {
        Handles.requireDirect(device, false);
        // libmlx5 rounds it up to a multiple of 4, in 16 bits.
        Calls.inRange("a key's number of ranges", ranges, 1, 0xFFFC);
        return Handles.childOf(device, List.of(domain), () -> {
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(mlx5dv_mkey_init_attr.ROOM);
                mlx5dv_mkey_init_attr.pd.set(
                        attributes, Handles.of(device, domain).address());
                mlx5dv_mkey_init_attr.create_flags.set(attributes, MLX5DV_MKEY_INIT_ATTR_FLAGS_INDIRECT);
                mlx5dv_mkey_init_attr.max_entries.set(attributes, ranges);
                long key = Advised.create(
                        DvQueues.mlx5dv_create_mkey, "it needs DEVX, and room for that many ranges", attributes);
                return new IndirectKey(domain, key, ranges, new AtomicReference<>());
            }
        });
    }

    /// Posts a request that points the key at ranges, in place of any earlier ones. It completes with the token and
    /// an `UNKNOWN` kind, and peers may use the key from then on. Call it on the thread that posts.
    ///
    /// @param pair ready to send, and opened with [PairFeature#INDIRECT_KEYS]
    /// @param access what peers may do, whatever the regions' own keys allow them
    /// @return false if the send queue is full
    public boolean bind(QueuePair pair, long token, List<Range> ranges, MemoryAccess... access) {
        Confined posting = Internals.get().postingOf(pair, domain);
        List<Range> parts = List.copyOf(ranges);
        Calls.inRange("this key's number of ranges", parts.size(), 1, capacity);
        int rights = Internals.get().maskOf(access);
        if ((rights & ~RIGHTS) != 0) {
            throw new IllegalArgumentException(
                    "ON_DEMAND and RELAXED_ORDERING belong to the regions, not to their key");
        }
        List<Lifetime> regions = parts.stream()
                .map(part -> Handles.of(device, part.region()).lifetime())
                .distinct()
                .toList();
        return lifetime.holding(() -> Lifetime.holdingAll(regions, () -> {
            if (!post(pair, posting, token, parts, rights)) {
                return false;
            }
            Lifetime kept = new Lifetime("binding", () -> {});
            regions.forEach(region -> kept.dependOn(region, this::close));
            release(binding.getAndSet(
                    new Binding(kept, parts.stream().mapToLong(Range::length).sum())));
            return true;
        }));
    }

    /// Returns what a peer needs to reach the ranges, whose bytes count from address 0.
    ///
    /// @throws IllegalStateException before the first [#bind]
    public RemoteBuffer remote() {
        Binding bound = binding.get();
        lifetime.requireOpen();
        if (bound == null) {
            throw new IllegalStateException("the key points at nothing yet; bind it first");
        }
        return new RemoteBuffer(0, remoteKey, bound.size());
    }

    private boolean post(QueuePair pair, Confined posting, long token, List<Range> parts, int rights) {
        Turn turn = posting.enter();
        try (Scratch scratch = new Scratch()) {
            BindingPoster poster = BindingPoster.of(pair, parts.size());
            long list = scratch.allocate((long) parts.size() * ibv_sge.SIZE);
            for (int i = 0; i < parts.size(); i++) {
                describe(list + (long) i * ibv_sge.SIZE, parts.get(i), (rights & IBV_ACCESS_LOCAL_WRITE) != 0);
            }
            return poster.post(token, handle, rights, parts.size(), list);
        } finally {
            turn.exit();
        }
    }

    private void describe(long entry, Range part, boolean written) {
        ibv_sge.addr.set(entry, Internals.get().locate(part.region(), domain, part.offset(), part.length(), written));
        ibv_sge.length.set(entry, Calls.inRange("a range's length", part.length(), 1, Integer.MAX_VALUE));
        ibv_sge.lkey.set(entry, Internals.get().localKeyOf(part.region()));
    }

    private static void release(@Nullable Binding old) {
        if (old != null) {
            old.regions().close();
        }
    }
}
