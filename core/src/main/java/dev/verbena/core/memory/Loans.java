package dev.verbena.core.memory;

import dev.verbena.ffi.Lifetime;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Keeps a region alive for operations. Thread-safe.
///
/// While one worker uses the region, its operations count on the region's own lifetime. Once a second does, each
/// gets a child of that lifetime, so that workers write to no common cache line.
final class Loans {
    private final Lifetime region;
    private volatile @Nullable Lifetime soleWorker;
    private volatile @Nullable Map<Lifetime, Lifetime> byWorker;

    Loans(Lifetime region) {
        this.region = region;
    }

    /// Returns a lifetime that the caller must release. Only that worker's thread may pass a worker.
    @SuppressWarnings("ReferenceEquality")
    Lifetime retain(Lifetime worker) {
        Map<Lifetime, Lifetime> children = byWorker;
        Lifetime loan = children != null ? children.get(worker) : soleWorker == worker ? region : null;
        if (loan == null) {
            loan = region.holding(() -> enrol(worker));
        }
        loan.retain();
        return loan;
    }

    private synchronized Lifetime enrol(Lifetime worker) {
        if (soleWorker == null) {
            soleWorker = worker;
            return region;
        }
        Map<Lifetime, Lifetime> children = Objects.requireNonNullElseGet(byWorker, ConcurrentHashMap::new);
        Lifetime child = new Lifetime("region", () -> children.remove(worker));
        children.put(worker, child);
        byWorker = children;
        child.dependOn(region, child::close);
        child.dependOn(worker, child::close);
        return child;
    }
}
