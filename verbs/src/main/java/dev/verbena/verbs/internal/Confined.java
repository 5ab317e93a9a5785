package dev.verbena.verbs.internal;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/// The lifetime of a queue that belongs to one thread at a time.
public final class Confined {
    public final Lifetime lifetime;
    public final ThreadGuard guard;

    /// Freed with the queue, so use it only between [#enter] and [Turn#exit].
    public final NativeBlocks blocks = new NativeBlocks();

    public Confined(String name, Runnable destroy) {
        lifetime = new Lifetime(name, () -> {
            destroy.run();
            blocks.free();
        });
        guard = new ThreadGuard(name);
    }

    /// Begins a call on the data path, which ends with [Turn#exit].
    public Turn enter() {
        Turn turn = guard.enter();
        if (!lifetime.isOpen()) {
            turn.exit();
            lifetime.requireOpen();
        }
        return turn;
    }

    /// Runs an action as soon as no other thread is on the data path.
    public <T> T exclusively(Supplier<T> action) {
        List<T> result = new ArrayList<>();
        guard.runExclusively(() -> true, () -> result.add(action.get()));
        return result.getFirst();
    }

    public void close() {
        close(() -> {});
    }

    /// Closes it, after a last step for which no other thread may be on the data path.
    public void close(Runnable lastStep) {
        // A close that is under way has the guard, and one of its children may be waiting for this thread.
        if (lifetime.isOpen()) {
            guard.runExclusively(() -> true, () -> {
                lastStep.run();
                lifetime.close();
            });
        }
    }
}
