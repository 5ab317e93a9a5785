package dev.verbena.spi;

import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// One connection's path over one transport. Only the worker's thread calls it.
///
/// A link reports to its [LinkOwner]. Any method may throw [dev.verbena.TransportException], which
/// fails the link. Methods for a role that the transport lacks are never called.
public interface Link {
    /// Room for a 64 KiB payload and a header of the user's.
    int MAX_MESSAGE_SIZE = (64 << 10) + 256;

    /// Returns the failure of a piece whose key the peer's device refused.
    static TransportException refusedAccess(@Nullable Throwable cause) {
        return new TransportException(
                TransportException.Kind.ACCESS,
                "the peer refused the access: the share is closed, or the key is wrong; ask the peer for a new key",
                cause);
    }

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

    /// Returns whether, if this link is not proved, the client should open another on a different port.
    default boolean hasAlternative() {
        return false;
    }

    /// Connects, and calls [LinkOwner#proved] once something has come from the other side.
    ///
    /// @param peerAddress from the peer, so not to be trusted
    void start(byte[] peerAddress);

    Device device();

    /// Copies and sends one message. If reading a segment throws, nothing has changed.
    ///
    /// @return false if there is no room, in which case [LinkOwner#roomMayExist] follows
    boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength);

    /// Says that the user is done with the oldest message, so its credit may go back to the peer.
    void consumed(int length);

    boolean hasAtomics();

    boolean needsPeerProgress();

    /// Returns the most that one call of [#post] may move.
    long maxPieceSize();

    /// Prepares to reach memory that the peer's device exported.
    ///
    /// @param descriptor the peer's [Device.Export#descriptor], so not to be trusted
    RemoteKey importKey(byte[] descriptor);

    /// Starts a piece of a transfer, which ends in [LinkOwner#pieceDone]. A finished write is visible.
    ///
    /// @param offset from the start of the transfer
    /// @return false if there is no room, in which case [LinkOwner#roomMayExist] follows
    boolean post(Transfer transfer, long offset, long length);

    /// Sends what the link held back, after it called [LinkOwner#needsFlush].
    void flush();

    /// Ends the link. Afterwards this side's device touches no memory for it, and it reports nothing.
    void destroy();

    /// A link's handle on remote memory, such as a key or an alias object.
    interface RemoteKey {
        /// Called once, when no piece uses it or just after the link is destroyed.
        default void release() {}
    }
}
