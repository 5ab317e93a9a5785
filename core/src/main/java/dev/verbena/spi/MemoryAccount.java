package dev.verbena.spi;

import dev.verbena.MemoryUsage;
import dev.verbena.TransportException;
import java.util.concurrent.atomic.AtomicLong;

/// The running totals behind a fabric's [MemoryUsage]. Thread-safe.
public final class MemoryAccount {
    /// A copy of the totals.
    public record Snapshot(long allocated, long pinned, long mapped, long limit) implements MemoryUsage {}

    private final long limit;
    private final AtomicLong allocated = new AtomicLong();
    private final AtomicLong pinned = new AtomicLong();
    private final AtomicLong mapped = new AtomicLong();

    public MemoryAccount(long limit) {
        this.limit = limit;
    }

    /// Counts memory that is about to be allocated, or throws if that would pass the limit.
    public void allocate(long size) {
        if (!tryAllocate(size)) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    "could not allocate " + size + " bytes, as the fabric has " + allocated.get()
                            + " and its memoryLimit is " + limit + "; close regions, or raise the limit");
        }
    }

    public boolean tryAllocate(long size) {
        return size <= limit - allocated.getAndUpdate(now -> size <= limit - now ? now + size : now);
    }

    public void free(long size) {
        allocated.addAndGet(-size);
    }

    public void addPinned(long change) {
        pinned.addAndGet(change);
    }

    public void addMapped(long change) {
        mapped.addAndGet(change);
    }

    public MemoryUsage snapshot() {
        return new Snapshot(allocated.get(), pinned.get(), mapped.get(), limit);
    }
}
