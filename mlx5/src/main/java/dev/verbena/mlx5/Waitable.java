package dev.verbena.mlx5;

import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Waiter;

/// A channel with a descriptor to sleep on. Thread-safe.
abstract class Waitable extends Resource {
    final Waiter waiter;

    Waitable(VerbsDevice device, String name, long handle, int descriptor, Runnable destroy) {
        Waiter made = Waiter.orElse(descriptor, destroy);
        super(device, name, handle, () -> {
            made.close();
            destroy.run();
        });
        waiter = made;
    }

    /// Makes the current or the next wait return.
    public void wakeUp() {
        waiter.wakeUp(lifetime);
    }

    /// Returns a descriptor that is readable while there is something to take. Never read or close it.
    public int descriptor() {
        return lifetime.holding(waiter::descriptor);
    }

    @Override
    public void close() {
        wakeUp();
        super.close();
    }
}
