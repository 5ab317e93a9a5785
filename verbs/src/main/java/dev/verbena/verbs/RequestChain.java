package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ENOMEM;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.binding.VerbsStructs.ibv_recv_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Poster;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/// The native requests of a batch, each followed by room for its scatter list and inline data.
///
/// Sends and receives begin with the same four members. Every address is worked out from an index that
/// was checked, so even two threads that misuse one batch stay inside its memory.
final class RequestChain {
    static final int CAPACITY = 32;

    private final Confined queue;
    private final Poster poster;
    private final int headerSize;
    private final int buffers;
    private final int stride;
    private final MemorySegment memory;

    /// The requests from `first` up to `end` wait to be posted.
    private int first;

    private int end;

    RequestChain(Confined queue, Poster poster, int headerSize, int buffers, int inlineSize) {
        this.poster = poster;
        this.queue = queue;
        this.headerSize = headerSize;
        this.buffers = buffers;
        stride = Math.ceilDiv(headerSize + buffers * ibv_sge.SIZE + inlineSize, 64) * 64;
        // After the requests is the word where a provider says which it refused. One that copies inline
        // data in whole units may read into that line.
        memory = Arena.ofAuto().allocate((long) CAPACITY * stride + 64, 64);
        for (int i = 0; i < CAPACITY; i++) {
            ibv_recv_wr.sg_list.set(at(i), at(i) + headerSize);
        }
    }

    int size() {
        return end - first;
    }

    int first() {
        return first;
    }

    int end() {
        return end;
    }

    long at(int index) {
        return memory.address() + (long) Objects.checkIndex(index, CAPACITY) * stride;
    }

    long append(long token) {
        if (end == CAPACITY) {
            throw new IllegalStateException("a batch holds " + CAPACITY + " requests; post it before adding more");
        }
        long request = at(end++);
        ibv_recv_wr.wr_id.set(request, token);
        ibv_recv_wr.num_sge.set(request, 0);
        return request;
    }

    long last() {
        if (first == end) {
            throw new IllegalStateException("the batch has no request to describe; begin one first");
        }
        return at(end - 1);
    }

    /// Takes the last request back, because its description was refused. Returns the refusal, to throw.
    RuntimeException dropLast(RuntimeException refusal) {
        end = Math.max(first, end - 1);
        return refusal;
    }

    void addBuffer(ProtectionDomain domain, MemoryRegion region, long offset, long length, boolean written) {
        long request = last();
        int used = ibv_recv_wr.num_sge.getInt(request);
        if (used >= buffers) {
            throw new IllegalArgumentException(
                    "this queue's requests have at most " + buffers + " buffers; build it with more");
        }
        region.describe(request + headerSize + (long) used * ibv_sge.SIZE, domain, offset, length, written);
        ibv_recv_wr.num_sge.set(request, used + 1L);
    }

    /// Returns where a request's inline data goes, as an offset into [#memory].
    long inlineOffset(long request) {
        return request - memory.address() + headerSize + (long) buffers * ibv_sge.SIZE;
    }

    MemorySegment memory() {
        return memory;
    }

    void clear() {
        first = 0;
        end = 0;
    }

    /// Posts with one call. If the queue is full, those that did not fit stay.
    boolean post(String name) {
        Turn turn = queue.enter();
        try {
            int from = first;
            int to = end;
            if (from >= to) {
                clear();
                return true;
            }
            for (int i = from; i < to; i++) {
                ibv_recv_wr.next.set(at(i), i + 1 == to ? 0 : at(i + 1));
            }
            long refused = memory.address() + (long) CAPACITY * stride;
            RawMemory.setLong(refused, at(from));
            int status = poster.post(at(from), refused);
            if (status != 0) {
                first = Math.clamp((RawMemory.getLong(refused) - memory.address()) / stride, from, to - 1);
            }
            return finish(name, status, first - from);
        } finally {
            turn.exit();
        }
    }

    /// Takes a provider's answer to a post.
    private boolean finish(String name, int status, int accepted) {
        if (Math.abs(status) == ENOMEM) {
            return false;
        }
        clear();
        if (status != 0) {
            throw Calls.failure(
                    name,
                    status,
                    "; the batch's first " + accepted
                            + " requests were posted and the rest dropped, so check the queue pair's state and the next one's length");
        }
        return true;
    }
}
