package dev.verbena.mlx5;

/// What a GPU kernel, or other code, needs in order to post to a queue pair. Only one party may post. Immutable. Its
/// addresses last until the queue is closed.
///
/// An address is 0 in a dmabuf whose address Verbena was not told.
///
/// @param sendBlocks the send queue's length, in blocks of 64 bytes
/// @param recordAddress two big-endian words: how many receives were posted, and how many send blocks
/// @param doorbellAddress the register, as the CPU maps it
public record WorkRings(
        long sendAddress,
        int sendBlocks,
        long receiveAddress,
        int receiveEntries,
        int receiveStride,
        long recordAddress,
        long doorbellAddress) {}
