package dev.verbena.core.rma;

import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.spi.MemoryLink;
import org.jspecify.annotations.Nullable;

/// One of an endpoint's links for remote memory, and how it fares.
final class Rail {
    final MemoryLink link;
    final ChosenLinks.Rail chosen;
    final int index;

    long bytesInFlight;
    long bytesDone;

    /// Why it has ended, or is about to.
    volatile @Nullable String failure;

    boolean destroyed;
    boolean destroyedAtPeer;

    Rail(ChosenLinks.Rail chosen, int index) {
        this.chosen = chosen;
        this.index = index;
        link = chosen.link();
    }

    boolean takesTransfers() {
        return failure == null && chosen.transfers();
    }
}
