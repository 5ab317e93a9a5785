package dev.verbena.spi;

import dev.verbena.TransportException;

/// A receiver's account of the credit that it gives one sender, in bytes of records. Belongs to the worker's thread.
///
/// Credit goes back once the user is done with a message, so it bounds what a paused endpoint has to keep.
public final class ReceiveWindow {
    private final RecordFormat format;
    private int size;
    private int unspent;
    private int owed;

    public ReceiveWindow(RecordFormat format, int size) {
        this.format = format;
        this.size = size;
        unspent = size;
    }

    /// Returns the failure of a link at whose message [LinkOwner#received] stopped.
    public static TransportException overrun() {
        return new TransportException(
                TransportException.Kind.PROTOCOL, "the peer sent a damaged message, or more than it had credit for");
    }

    public RecordFormat format() {
        return format;
    }

    /// Returns the most that may still arrive.
    public int unspent() {
        return unspent;
    }

    public void arrived(int cost) {
        unspent -= cost;
    }

    /// Counts messages that the user is done with.
    public void consumed(int cost) {
        owed += cost;
    }

    public void growTo(int larger) {
        owed += larger - size;
        size = larger;
    }

    public int owed() {
        return owed;
    }

    /// Returns whether so much is owed that it is worth sending by itself. The other half must hold any message.
    public boolean isDue() {
        return owed >= size / 2;
    }

    /// Records that [#owed] has been sent.
    public void paid() {
        unspent += owed;
        owed = 0;
    }
}
