package dev.verbena.spi;

import dev.verbena.Access;

/// Something that memory is registered with. Thread-safe.
public interface Device {
    /// What closing an [Export] achieves.
    enum Revocation {
        /// No peer reaches the memory afterwards. Such exports travel inside a share's key.
        IMMEDIATE,
        /// New operations are refused, but one under way may go on until its link is destroyed.
        NEW_OPERATIONS,
        /// Nothing: keys are not checked, and a peer may touch memory even after its link is destroyed.
        NONE
    }

    /// Returns a name for people, or the empty string.
    String name();

    /// Unless this is `IMMEDIATE`, a peer leases each export over the socket, and gives it back.
    Revocation revocation();

    /// Returns whether its registrations and exports count against `ulimit -l`.
    default boolean pins() {
        return false;
    }

    default boolean reachesGpus() {
        return false;
    }

    /// Registers memory for local use. Called through [Memory#registration], which keeps the result.
    Registration register(Memory memory);

    Export export(Memory memory, long offset, long length, Access access);

    /// Memory that the device may use for this side's operations.
    interface Registration {
        /// Returns false once it, or its device, is closed.
        boolean isOpen();

        void close();
    }

    /// A range that the device lets peers reach.
    interface Export {
        /// Returns what a peer passes to [MemoryLink#importKey], at most 255 bytes.
        byte[] descriptor();

        /// Returns whether, though it is closed, a stopped peer may still go on with a copy.
        default boolean isInUse() {
            return false;
        }

        /// Safe to call twice, and after the device has closed.
        void close();
    }
}
