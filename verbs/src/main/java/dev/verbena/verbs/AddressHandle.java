package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.RawQueuePair;
import org.jspecify.annotations.Nullable;

/// A destination for UD sends. Thread-safe. It closes with its domain.
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;
    final long handle;
    final Lifetime lifetime;

    private record Destination(Class<?> kindOfPair, long address) {}

    // Racing threads find the same one.
    private @Nullable Destination destination;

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

    /// Returns what a queue pair's requests name it by.
    long destinationOn(RawQueuePair pair) {
        Destination known = destination;
        if (known == null || known.kindOfPair() != pair.getClass()) {
            known = new Destination(pair.getClass(), pair.destination(this));
            destination = known;
        }
        return known.address();
    }
}
