package dev.verbena;

import org.jspecify.annotations.Nullable;

/// Receives an endpoint's events, on the thread that polls its worker.
///
/// A handler may call any method but `poll` and `await`. If it throws, its endpoint fails and the
/// worker goes on. Endpoints may share one.
@FunctionalInterface
@SuppressWarnings("exports")
public interface EndpointHandler {
    /// Comes before any message.
    default void onConnected(Endpoint endpoint) {}

    /// Delivers a message, which is valid only until this returns.
    void onMessage(Endpoint endpoint, Message message);

    /// Announces that the next message is larger than the default limit, so that the handler may call
    /// [Endpoint#receiveInto]. Otherwise it goes to memory of the endpoint's. Either way [#onMessage] follows.
    ///
    /// @param length what the peer claims, which is within this fabric's limit
    default void onLargeMessage(Endpoint endpoint, int length) {}

    /// Ends an operation. The completion is valid only until this returns.
    default void onCompletion(Endpoint endpoint, Completion completion) {}

    /// Says that there may be room again, after a call returned false. A paused endpoint also gets it
    /// when its peer closes, and is then no longer connected.
    default void onWritable(Endpoint endpoint) {}

    /// Comes last and exactly once, after every operation has completed. By default it logs a failure.
    ///
    /// @param cause null if either side closed and nothing was lost
    default void onClosed(Endpoint endpoint, @Nullable TransportException cause) {
        if (cause != null && cause.kind() != TransportException.Kind.CANCELLED) {
            System.getLogger(Endpoint.class.getName()).log(System.Logger.Level.WARNING, cause.getMessage(), cause);
        }
    }
}
