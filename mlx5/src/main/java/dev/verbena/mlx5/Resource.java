package dev.verbena.mlx5;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.VerbsDevice;

/// A native object of one device, which is destroyed once it is closed and nothing uses it. Thread-safe.
abstract class Resource implements AutoCloseable {
    final VerbsDevice device;
    final long handle;
    final Lifetime lifetime;

    Resource(VerbsDevice device, String name, long handle, Runnable destroy) {
        this(device, handle, new Lifetime(name, destroy));
    }

    Resource(VerbsDevice device, long handle, Lifetime lifetime) {
        this.device = device;
        this.handle = handle;
        this.lifetime = lifetime;
    }

    /// Closes it, with the objects that use it.
    @Override
    public void close() {
        lifetime.close();
    }
}
