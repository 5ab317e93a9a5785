package dev.verbena.verbs;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.binding.VerbsStructs.ibv_ece;

/// A vendor's options for enhanced connection establishment.
public record Ece(int vendorId, int options) {
    /// Runs a call that may read and change an `ibv_ece`, and returns what it left.
    Ece exchange(CFunction function, long object) {
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(ibv_ece.SIZE);
            ibv_ece.vendor_id.set(struct, vendorId);
            ibv_ece.options.set(struct, options);
            Calls.run(function, object, struct);
            return new Ece(ibv_ece.vendor_id.getInt(struct), ibv_ece.options.getInt(struct));
        }
    }
}
