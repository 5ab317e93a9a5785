package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;

/// The lifetime of a queue that belongs to one thread at a time.
final class Confined {
    final Lifetime lifetime;
    private final ThreadGuard guard;

    Confined(String name, Runnable destroy) {
        lifetime = new Lifetime(name, destroy);
        guard = new ThreadGuard(name);
    }

    /// Begins a call on the data path, which ends with [Turn#exit].
    Turn enter() {
        Turn turn = guard.enter();
        if (!lifetime.isOpen()) {
            turn.exit();
            lifetime.requireOpen();
        }
        return turn;
    }

    void close() {
        guard.runExclusively(() -> true, lifetime::close);
    }
}
