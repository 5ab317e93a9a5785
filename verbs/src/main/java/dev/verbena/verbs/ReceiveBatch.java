package dev.verbena.verbs;

import dev.verbena.verbs.binding.VerbsStructs.ibv_recv_wr;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Poster;

/// Receives that are posted with one call. It is reused, and belongs to the thread that posts.
///
/// If a method refuses its arguments, the request that it was describing is dropped.
public final class ReceiveBatch {
    private final ProtectionDomain domain;
    private final RequestChain chain;

    ReceiveBatch(ProtectionDomain domain, Confined confined, Poster poster, int buffers) {
        this.domain = domain;
        chain = new RequestChain(confined, poster, ibv_recv_wr.SIZE, buffers, 0);
    }

    /// Begins a receive. A batch holds up to 32.
    public ReceiveBatch receive(long token) {
        chain.append(token);
        return this;
    }

    /// Adds a buffer to the last receive. It is on loan until the receive completes.
    public ReceiveBatch buffer(MemoryRegion region, long offset, long length) {
        try {
            chain.addBuffer(domain, region, offset, length, true);
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Posts the batch.
    ///
    /// @return false if the queue is full. Those that did not fit stay, for the next `post` or for [#clear].
    public boolean post() {
        return chain.post("ibv_post_recv");
    }

    /// Returns how many receives wait to be posted.
    public int size() {
        return chain.size();
    }

    public void clear() {
        chain.clear();
    }
}
