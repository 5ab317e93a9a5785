package dev.verbena.cuda;

import dev.verbena.cuda.internal.DefaultCudaEvent;

/// A point of a stream. Thread-safe.
///
/// To start transfers once a stream gets there, pass [#isDone] to `Endpoint.holdUntil`.
public sealed interface CudaEvent extends AutoCloseable permits DefaultCudaEvent {
    /// Returns the `CUevent`, which is also a `cudaEvent_t`.
    long handle();

    /// Records the event, so that it marks the end of all the work that its stream has been given so far.
    void record();

    /// Returns whether the stream has passed the point, or none was recorded.
    boolean isDone();

    /// Waits until [#isDone].
    void synchronize();

    @Override
    void close();
}
