package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_WAIT_FD;
import static dev.verbena.ofi.binding.Constants.FI_WAIT_NONE;
import static dev.verbena.ofi.binding.Constants.FI_WAIT_UNSPEC;

/// How a queue can be waited for.
public enum Waiting {
    /// The fastest to poll. Waiting polls and naps.
    POLL(FI_WAIT_NONE),
    /// Waiting sleeps in the provider, if it can sleep.
    BLOCK(FI_WAIT_UNSPEC),
    /// Like `BLOCK`, and the queue has a descriptor. Opening fails on a provider that has none.
    DESCRIPTOR(FI_WAIT_FD);

    final int waitObject;

    Waiting(int waitObject) {
        this.waitObject = waitObject;
    }

    void requireDescriptor() {
        if (this != DESCRIPTOR) {
            throw new IllegalStateException("this queue has no descriptor; open it with Waiting.DESCRIPTOR");
        }
    }
}
