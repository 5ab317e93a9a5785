package dev.verbena.bench;

/// A program that is ready to be timed.
interface Runner extends AutoCloseable {
    /// The client's time for a round, and the garbage of both ends.
    record Round(long operations, long nanos, long garbage) {}

    Round run(long operations);

    @Override
    void close();
}
