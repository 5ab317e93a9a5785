package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.binding.VerbsStructs.ibv_send_wr;
import dev.verbena.verbs.internal.Confined;
import org.jspecify.annotations.Nullable;

/// Posts raw frames. A provider copies the start of each with the processor, so that memory must be mapped at the
/// address in the request for as long as the post lasts.
final class FrameHeaders {
    /// An Ethernet header with a VLAN tag, which is as much as libmlx5 copies.
    private static final int COPIED = 18;

    private final Confined queue;
    private final RequestChain chain;
    private final @Nullable MemoryRegion[] regions = new MemoryRegion[RequestChain.CAPACITY];

    FrameHeaders(Confined queue, RequestChain chain) {
        this.queue = queue;
        this.chain = chain;
    }

    /// Checks the buffer that the last request has just been given.
    void added(MemoryRegion region, long length) {
        if (ibv_send_wr.num_sge.get(chain.last()) > 1) {
            return;
        }
        if (length < COPIED || !region.isAtItsOwnAddress()) {
            throw new IllegalArgumentException("the processor reads a frame's headers, so its first buffer needs "
                    + COPIED + " bytes or more, in host memory that was registered with no iova of its own");
        }
        regions[chain.end() - 1] = region;
    }

    boolean post() {
        Turn turn = queue.enter();
        int from = chain.first();
        int held = from;
        try {
            for (; held < chain.end(); held++) {
                if (!hasBuffers(chain.at(held))) {
                    regions[held] = null;
                } else if (!requireNonNull(regions[held]).lifetime.tryRetain()) {
                    chain.clear();
                    requireNonNull(regions[held]).lifetime.requireOpen();
                }
            }
            return chain.post("ibv_post_send");
        } finally {
            for (int i = from; i < held; i++) {
                if (regions[i] instanceof MemoryRegion region) {
                    region.lifetime.release();
                }
            }
            turn.exit();
        }
    }

    private static boolean hasBuffers(long request) {
        return ibv_send_wr.num_sge.get(request) > 0 && (ibv_send_wr.send_flags.get(request) & IBV_SEND_INLINE) == 0;
    }
}
