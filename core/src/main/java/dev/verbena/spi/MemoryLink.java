package dev.verbena.spi;

import dev.verbena.TransportException;
import org.jspecify.annotations.Nullable;

/// A link that carries reads, writes and atomics.
public interface MemoryLink extends Link {
    /// Returns the failure of a piece whose key the peer's device refused.
    static TransportException refusedAccess(@Nullable Throwable cause) {
        return new TransportException(
                TransportException.Kind.ACCESS,
                "the peer refused the access: the share is closed, or the key is wrong; ask the peer for a new key",
                cause);
    }

    boolean hasAtomics();

    boolean needsPeerProgress();

    /// Returns the most that one call of [#post] may move.
    long maxPieceSize();

    /// Says, before anything is posted, that this is not the endpoint's only link. Messages may overtake, so every
    /// write must be visible by itself when it is reported, whatever the settings say.
    default void becomeRail() {}

    /// Returns whether, once both ends have destroyed the link, none of its pieces can land any more. Only then can
    /// another rail take them over.
    default boolean endsWithDestroy() {
        return false;
    }

    /// Returns whether the peer may be given handles of GPU memory, because it can map this process's memory
    /// anyway. The link's device then exports such memory, though it does not [reach it][Device#reachesGpus].
    default boolean sharesGpuHandles() {
        return false;
    }

    /// Prepares to reach memory that the peer's device exported.
    ///
    /// @param descriptor the peer's [Device.Export#descriptor], so not to be trusted
    RemoteKey importKey(byte[] descriptor);

    /// Starts a piece of a transfer, which ends in [LinkOwner#pieceDone]. A finished write is visible.
    ///
    /// @param offset from the start of the transfer
    /// @return false if there is no room, in which case [LinkOwner#roomMayExist] follows
    /// @throws TransportException to fail the transfer and not the link
    boolean post(Transfer transfer, long offset, long length);

    /// A link's handle on remote memory, such as a key or an alias object.
    interface RemoteKey {
        /// Maps the peer's GPU memory for copies to and from a local range, and returns null, or else why it
        /// cannot. Pieces with that range may then be of any size.
        default @Nullable String mapFor(GpuRange local) {
            return "the peer gave no IPC handle";
        }

        /// Returns whether to keep it after its remote regions have closed, because it is dear to make and cheap to
        /// hold.
        default boolean isWorthKeeping() {
            return false;
        }

        /// Called once, when no piece uses it or just after the link is destroyed.
        default void release() {}
    }
}
