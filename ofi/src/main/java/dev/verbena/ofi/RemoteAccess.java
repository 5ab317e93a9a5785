package dev.verbena.ofi;

import static dev.verbena.ofi.binding.Constants.FI_REMOTE_READ;
import static dev.verbena.ofi.binding.Constants.FI_REMOTE_WRITE;

/// What peers may do to a region. This side may always send, receive, read and write with it.
public enum RemoteAccess {
    NONE(0),
    READ(FI_REMOTE_READ),
    READ_WRITE(FI_REMOTE_READ | FI_REMOTE_WRITE);

    final long bits;

    RemoteAccess(long bits) {
        this.bits = bits;
    }
}
