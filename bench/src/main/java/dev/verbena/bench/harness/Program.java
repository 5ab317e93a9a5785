package dev.verbena.bench.harness;

/// A way to move bytes between two processes.
///
/// @param name its part of a row's name
/// @param title what a plot calls it
public record Program(String name, String title, Launcher launcher) {
    /// Starts a program for a workload.
    @FunctionalInterface
    public interface Launcher {
        RunningProgram launch(Workload workload, Options options);
    }
}
