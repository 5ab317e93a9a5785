package dev.verbena.bench.harness;

/// One turn of one program.
///
/// @param nanos the client's time
/// @param garbage the bytes that both ends allocated on the heap
/// @param compilerMillis how long both ends' compilers have worked since they started
public record Round(long operations, long nanos, long garbage, long compilerMillis) {}
