package dev.verbena.mlx5.direct;

/// What a completion queue needs from a receive queue.
sealed interface ReceiveTokens permits Ledger, DirectSharedQueue {
    /// Frees the entry of a completed receive, and returns its token.
    long take(int counter);
}
