package dev.verbena.core.rma;

import dev.verbena.spi.Driver;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// Polls the `holdUntil` conditions of one worker's endpoints. Nothing signals when a condition turns true, so while
/// any is pending the worker may only nap.
final class HoldWatcher implements Driver {
    private final List<OperationQueue> held = new ArrayList<>();

    void add(OperationQueue queue) {
        held.add(queue);
    }

    @Override
    public Link newLink(LinkOwner owner, @Nullable Port port) {
        throw new UnsupportedOperationException("this driver has no links");
    }

    @Override
    public int poll() {
        int released = 0;
        for (int i = held.size() - 1; i >= 0; i--) {
            if (!held.get(i).isStillHeld()) {
                held.set(i, held.getLast());
                held.removeLast();
                released++;
            }
        }
        return released;
    }

    @Override
    public Rest arm() {
        return held.isEmpty() ? Rest.SLEEP : Rest.NAP;
    }

    @Override
    public void close() {
        held.clear();
    }
}
