package dev.verbena.verbs.internal;

/// Posts a list of `ibv_send_wr` or `ibv_recv_wr`. Belongs to one thread at a time.
public interface ListPoster {
    /// Behaves as `ibv_post_send` does, with `ENOMEM` for a full queue.
    ///
    /// @param refused where to put the address of the first request that was not posted. It starts as `first`.
    int post(long first, long refused);
}
