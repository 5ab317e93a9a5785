package dev.verbena;

import dev.verbena.core.rma.Operation;
import org.jspecify.annotations.Nullable;

/// The end of an operation. It is reused, so it is valid only during its handler, on that thread.
@SuppressWarnings("exports")
public sealed interface Completion permits Operation {
    /// Returns the token that the operation was started with.
    long token();

    /// Returns why the operation failed, or null if it succeeded. A failed one may have moved some bytes.
    @Nullable
    TransportException failure();

    /// Returns the word that an atomic found, or 0 for other operations.
    long value();
}
