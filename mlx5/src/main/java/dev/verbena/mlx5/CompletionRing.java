package dev.verbena.mlx5;

/// What a GPU kernel, or other code, needs in order to poll a completion queue. Immutable. Its addresses last until the
/// queue is closed.
///
/// With `n` entries and a count `i` of those taken, entry `i % n` is ready once the last of its bytes has a
/// high half that is not 15 and a lowest bit equal to `(i / n) % 2`. After taking entries, store the count's low
/// 24 bits at the record, as a big-endian word. Only one party may poll a queue.
///
/// @param address where the entries start, or 0 in a dmabuf whose address Verbena was not told
public record CompletionRing(int number, long address, int entries, int entrySize, long recordAddress) {}
