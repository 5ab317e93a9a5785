package dev.verbena;

/// Receives a listener's events, on the thread that polls its worker.
@FunctionalInterface
public interface ListenerHandler {
    /// Offers a client. Answer with [Worker#accept] or [ConnectionRequest#reject], now or later.
    ///
    /// If this throws before it answers, the client is rejected.
    void onRequest(ConnectionRequest request);

    /// Reports a client that never became a request, such as one that speaks another protocol.
    default void onTurnedAway(TransportException cause) {}
}
