package dev.verbena.spi;

import dev.verbena.TransportException;
import org.jspecify.annotations.Nullable;

/// One connection's path over one transport: a [MessageLink], a [MemoryLink] or both, as [Transport#roles] says.
///
/// Only the worker's thread calls it, and it reports to its [LinkOwner]. Whatever a method throws fails the link.
public interface Link {
    /// Checks the version byte that starts a peer's address, and returns a decoder of the rest.
    static Decoder decodeAddress(byte[] peerAddress, int oldestVersion) {
        Decoder in = new Decoder(peerAddress);
        if (in.int8() < oldestVersion) {
            throw new TransportException(TransportException.Kind.PROTOCOL, "the peer's address has no known version");
        }
        return in;
    }

    /// Returns what the other side needs in order to reach this one.
    byte[] address();

    /// Says why the link has not been proved yet, with the remedy, if it knows more than that nothing has come.
    default @Nullable String delay() {
        return null;
    }

    /// Connects, and calls [LinkOwner#proved] once something has come from the other side.
    ///
    /// @param peerAddress from the peer, so not to be trusted
    void start(byte[] peerAddress);

    /// Returns whether [#start] goes on in the background, so that the peer must not send yet. The link calls
    /// [LinkOwner#needsFlush] once it is ready.
    default boolean isStarting() {
        return false;
    }

    Device device();

    /// Sends what the link holds back, credit included, and wakes the peer for it.
    void flush();

    /// Ends the link. Afterwards this side's device touches no memory for it, and it reports nothing.
    void destroy();
}
