package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawQueuePair;

/// A destination for UD sends. Thread-safe.
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;
    final long handle;
    final Lifetime lifetime;

    // Racing threads find the same one.
    private volatile long destination;

    AddressHandle(ProtectionDomain domain, long handle) {
        this.domain = domain;
        this.handle = handle;
        lifetime = new Lifetime("address handle", () -> Calls.run(Ibverbs.ibv_destroy_ah, handle));
        lifetime.dependOn(domain.lifetime, this::close);
    }

    /// Closes the handle. On some devices a send that has not completed then fails.
    @Override
    public void close() {
        lifetime.close();
    }

    /// Returns what requests name it by, which is the same for all of a device's queue pairs.
    long destinationOn(RawQueuePair pair) {
        if (destination == 0) {
            destination = pair.destination(this);
        }
        return destination;
    }
}
