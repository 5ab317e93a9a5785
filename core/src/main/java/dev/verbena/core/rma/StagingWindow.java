package dev.verbena.core.rma;

import dev.verbena.TransportException;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import org.jspecify.annotations.Nullable;

/// The peer's window, as the side that reads and writes it sees it. See [StagingFrames].
final class StagingWindow {
    private final RemoteMemory.Owner owner;
    private final RemoteMemory memory;
    private boolean asked;
    private @Nullable ImportedKey key;
    private @Nullable TransportException refusal;

    StagingWindow(RemoteMemory.Owner owner, RemoteMemory memory) {
        this.owner = owner;
        this.memory = memory;
    }

    /// Asks for the window if need be, and returns null until the link can reach it.
    ///
    /// @throws TransportException if the peer has none to lend
    @Nullable
    ImportedKey open() {
        TransportException failure = refusal != null ? refusal : key != null ? key.failure() : null;
        if (failure != null) {
            refusal = null;
            throw failure;
        }
        if (!asked) {
            asked = true;
            memory.worker.sockets.addUrgent(1);
            owner.sendControl(Frames.STAGING, 0, StagingFrames.of(StagingFrames.OPEN));
        }
        return key == null || !key.isGranted() ? null : key;
    }

    boolean isAwaited() {
        return asked && key == null;
    }

    void onAnswer(boolean granted, Decoder body) {
        if (!isAwaited()) {
            throw Frames.violation("a staging window that nobody asked for");
        }
        if (granted) {
            key = memory.importOf(body.bytes());
            key.use();
        } else {
            forget();
            refusal = new TransportException(
                    TransportException.Kind.RESOURCE, "the peer cannot stage its GPU's memory: " + body.text());
        }
    }

    /// The key goes back first, so that the peer knows that the window is out of reach.
    void close() {
        if (key != null) {
            key.evict();
            key.unuse();
            owner.sendControl(Frames.STAGING, 0, StagingFrames.of(StagingFrames.CLOSE));
        }
        forget();
    }

    private void forget() {
        memory.worker.sockets.addUrgent(asked ? -1 : 0);
        asked = false;
        key = null;
    }
}
