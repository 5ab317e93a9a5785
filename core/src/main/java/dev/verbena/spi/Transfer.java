package dev.verbena.spi;

/// An operation on remote memory, already checked against its regions' bounds and rights. It stays as it is until
/// its last piece is done.
public interface Transfer {
    /// What a transfer does.
    enum Kind {
        READ,
        WRITE,
        FETCH_AND_ADD,
        COMPARE_AND_SWAP;

        public boolean isAtomic() {
            return this == FETCH_AND_ADD || this == COMPARE_AND_SWAP;
        }
    }

    /// Returns a number below 65,536 that no other pending transfer of the link has.
    int id();

    Kind kind();

    /// Returns a read's or a write's local memory, of which the user's region may be only a part.
    Memory local();

    long localOffset();

    MemoryLink.RemoteKey remote();

    long remoteOffset();

    /// Returns an atomic's addend, or its replacement word.
    long operand();

    long expected();
}
