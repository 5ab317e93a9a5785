package dev.verbena.netty;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import org.jspecify.annotations.Nullable;

/// The fabric of one factory's event loops. Unless it is the user's, it lasts as long as any of them. Thread-safe.
final class SharedFabric {
    private final boolean owned;
    private @Nullable Fabric fabric;
    private int workers;

    SharedFabric(@Nullable Fabric given) {
        fabric = given;
        owned = given == null;
    }

    synchronized Worker newWorker() {
        if (fabric == null) {
            fabric = Fabric.open();
        }
        try {
            Worker worker = fabric.newWorker();
            workers++;
            return worker;
        } finally {
            closeIfUnused();
        }
    }

    /// The workers wait for their peers side by side, so that happens outside the lock.
    void close(Worker worker) {
        worker.close();
        synchronized (this) {
            workers--;
            closeIfUnused();
        }
    }

    private void closeIfUnused() {
        if (owned && workers == 0 && fabric != null) {
            fabric.close();
            fabric = null;
        }
    }
}
