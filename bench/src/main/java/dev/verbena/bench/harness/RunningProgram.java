package dev.verbena.bench.harness;

/// A program that is ready to be timed. It uses no processor time between its rounds.
public interface RunningProgram extends AutoCloseable {
    Round run(long operations);

    @Override
    void close();
}
