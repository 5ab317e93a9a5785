package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.PreparedPoster;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/// The requests of a batch that wait to be posted.
final class RequestChain {
    private static final int CAPACITY = RequestPoster.CAPACITY;

    private final Confined queue;
    private final RequestPoster poster;
    private final ProtectionDomain domain;
    private final int buffers;
    private final Request[] requests = new Request[CAPACITY];

    /// The requests from `first` up to `end` wait to be posted.
    private int first;

    private int end;

    RequestChain(Confined queue, RequestPoster poster, ProtectionDomain domain, int buffers) {
        this.queue = queue;
        this.poster = poster;
        this.domain = domain;
        this.buffers = buffers;
        Arrays.setAll(requests, _ -> new Request(buffers));
    }

    int size() {
        return end - first;
    }

    int lastIndex() {
        return end - 1;
    }

    Request append(long token) {
        if (end == CAPACITY) {
            throw new IllegalStateException("a batch holds " + CAPACITY + " requests; post it before adding more");
        }
        Request request = requests[end++];
        request.token = token;
        request.buffers = 0;
        return request;
    }

    Request last() {
        if (first == end) {
            throw new IllegalStateException("the batch has no request to describe; begin one first");
        }
        return requests[end - 1];
    }

    /// Takes the last request back, because its description was refused. Returns the refusal, to throw.
    RuntimeException dropLast(RuntimeException refusal) {
        end = Math.max(first, end - 1);
        return refusal;
    }

    void addBuffer(Request request, MemoryRegion region, long offset, long length, boolean written) {
        int used = request.buffers;
        if (used >= buffers) {
            throw new IllegalArgumentException(
                    "this queue's requests have at most " + buffers + " buffers; build it with more");
        }
        long address = region.locate(domain, offset, length, written);
        // To the device, a length of 0 can mean 2 GiB.
        Calls.inRange("a buffer's length", length, 1, 1L << 31);
        request.setBuffer(used, address, length, region.localKey);
        request.buffers = used + 1;
    }

    void clear() {
        first = 0;
        end = 0;
    }

    /// Posts with one call. If the queue is full, those that did not fit stay.
    boolean post() {
        Turn turn = queue.enter();
        int from = first;
        int to = end;
        clear();
        try {
            int stopped = from < to ? poster.post(requests, from, to) : to;
            if (stopped == to) {
                return true;
            }
            first = stopped;
            end = to;
            return false;
        } finally {
            turn.exit();
        }
    }

    /// Takes out the one request that waits.
    PreparedRequest prepare() {
        Request last = last();
        if (size() > 1) {
            throw dropLast(new IllegalStateException(
                    "a request is prepared by itself, and the batch has others before it; post or clear them first"));
        }
        Turn turn = queue.enter();
        try {
            clear();
            Request request = last.copy(queue.blocks);
            List<Lifetime> regions = IntStream.range(0, request.isInline() ? 0 : request.buffers)
                    .mapToObj(i -> domain.lifetimeOfRegion((int) request.sizeAndKey(i)))
                    .distinct()
                    .toList();
            Lifetime needed = request.needed;
            PreparedPoster prepared = needed == null
                    ? poster.prepare(request)
                    : holding(needed, needed.holding(() -> poster.prepare(request)));
            return new PreparedRequest(queue, prepared, regions);
        } finally {
            turn.exit();
        }
    }

    /// Posts while keeping alive what each request needs.
    boolean postHolding() {
        Turn turn = queue.enter();
        int from = first;
        int held = from;
        try {
            for (; held < end; held++) {
                Lifetime needed = requests[held].needed;
                if (needed != null && !needed.tryRetain()) {
                    clear();
                    needed.requireOpen();
                }
            }
            return post();
        } finally {
            for (int i = from; i < held; i++) {
                Lifetime needed = requests[i].needed;
                if (needed != null) {
                    needed.release();
                }
            }
            turn.exit();
        }
    }

    private static PreparedPoster holding(Lifetime needed, PreparedPoster prepared) {
        return token -> {
            needed.retain();
            try {
                return prepared.post(token);
            } finally {
                needed.release();
            }
        };
    }
}
