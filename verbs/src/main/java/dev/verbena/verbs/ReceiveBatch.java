package dev.verbena.verbs;

import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RequestPoster;

/// Receives that are posted with one call. It is reused, and belongs to the thread that posts.
///
/// If a method refuses its arguments, the request that it was describing is dropped.
public final class ReceiveBatch {
    private final RequestChain chain;

    ReceiveBatch(ProtectionDomain domain, Confined confined, RequestPoster poster, int buffers) {
        chain = new RequestChain(confined, poster, domain, buffers);
    }

    /// Begins a receive. A batch holds up to 32.
    public ReceiveBatch receive(long token) {
        chain.append(token);
        return this;
    }

    /// Adds a buffer to the last receive. It is on loan until the receive completes.
    public ReceiveBatch buffer(MemoryRegion region, long offset, long length) {
        try {
            chain.addBuffer(chain.last(), region, offset, length, true);
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Posts the batch.
    ///
    /// @return false if the queue is full. Those that did not fit stay, for the next `post` or for [#clear].
    public boolean post() {
        return chain.post();
    }

    /// Takes the batch's one receive out, to be posted many times. The token that it was begun with is not used.
    ///
    /// @throws IllegalStateException unless the batch holds exactly one receive
    public PreparedRequest prepare() {
        return chain.prepare();
    }

    /// Returns how many receives wait to be posted.
    public int size() {
        return chain.size();
    }

    public void clear() {
        chain.clear();
    }
}
