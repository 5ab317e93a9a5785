package dev.verbena.spi.support;

import dev.verbena.spi.DriverHost;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongPredicate;

/// The buffers that one worker's [PacketChannel]s share on one device. They go to the busy links, and come back from
/// those that fall idle.
public final class PacketPool {
    /// The most buffers that all links together may have beyond their first few.
    public static final int MOST_EXTRA = 512;

    private static final long SWEEP_NANOS = 500_000_000;

    public final Slots slots;

    private final DriverHost host;
    private final int budget;
    private final LongPredicate sweep = this::sweep;

    /// The channels that hold more of their peer's buffers than they began with.
    private final Set<PacketChannel> borrowers = new HashSet<>();

    private int extra;
    private boolean sweeping;
    private long sinceSweep;

    /// Takes the most memory that the extra buffers may need.
    public PacketPool(DriverHost host, long memory) {
        this.host = host;
        slots = new Slots(host, PacketChannel.PACKET_SIZE);
        budget = Math.clamp(memory / PacketChannel.PACKET_SIZE, 0, MOST_EXTRA);
    }

    /// Returns how many buffers busy links have beyond their first few.
    public int extra() {
        return extra;
    }

    public void close() {
        slots.close();
    }

    /// Returns how many of the wanted buffers can be afforded.
    int lend(int wanted) {
        int lent = Math.min(wanted, budget - extra);
        extra += lent;
        return lent;
    }

    void takeBack(int count) {
        extra -= count;
        sweepLater();
    }

    void addBorrower(PacketChannel channel) {
        borrowers.add(channel);
        sweepLater();
    }

    void removeBorrower(PacketChannel channel) {
        borrowers.remove(channel);
    }

    /// Has idle buffers freed in a while.
    void sweepLater() {
        if (!sweeping) {
            host.repeat(sweep);
            sweeping = true;
        }
    }

    private boolean sweep(long elapsedNanos) {
        sinceSweep += elapsedNanos;
        if (sinceSweep < SWEEP_NANOS) {
            return true;
        }
        sinceSweep = 0;
        if (!borrowers.isEmpty()) {
            borrowers.removeIf(PacketChannel::releaseIfIdle);
        }
        // A busy sender would only allocate and register its buffers again.
        sweeping = !borrowers.isEmpty();
        if (!sweeping) {
            slots.trim();
        }
        return sweeping;
    }
}
