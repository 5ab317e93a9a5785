package dev.verbena.bench.harness;

/// A program that is ready to be timed.
public interface RunningProgram extends AutoCloseable {
    /// The client's time for a round, and the garbage of both ends.
    record Round(long operations, long nanos, long garbage) {}

    Round run(long operations);

    @Override
    void close();
}
