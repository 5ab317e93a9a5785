package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.binding.Ibverbs;

/// A destination for UD sends. Thread-safe.
public final class AddressHandle implements AutoCloseable {
    final ProtectionDomain domain;
    final long handle;
    final Lifetime lifetime;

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
}
