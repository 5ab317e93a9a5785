package dev.verbena.verbs.internal;

import static dev.verbena.ffi.libc.Errno.EINVAL;
import static dev.verbena.ffi.libc.Errno.ENOMEM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_READ;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.verbs.binding.VerbsStructs.ibv_recv_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_send_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// Writes requests as libibverbs's linked list, each followed by its scatter list, and posts that with one call.
///
/// Sends and receives begin with the same four members. The list lies in blocks that are freed with its queue.
public final class RequestList implements RequestPoster {
    /// A list of one, in memory of its own, in which only the token changes.
    ///
    /// @param kept the holder of the memory that the provider reads
    private record Prepared(
            ListPoster poster, @Nullable LibraryQueuePair sender, long request, long refused, Request kept)
            implements PreparedPoster {
        @Override
        public boolean post(long token) {
            if (sender != null && !sender.isReadyToSend()) {
                throw PreparedPoster.refusal(EINVAL);
            }
            ibv_recv_wr.wr_id.set(RawMemory.bounded(request), token);
            int status = poster.post(request, refused);
            if (status != 0 && Math.abs(status) != ENOMEM) {
                throw PreparedPoster.refusal(status);
            }
            return status == 0;
        }
    }

    private final NativeBlocks blocks;
    private final ListPoster poster;
    private final boolean sends;
    private final boolean datagrams;
    private final int stride;

    /// The queue pair whose state is checked before each post, if any.
    private final @Nullable LibraryQueuePair sender;

    /// Its first line ends with the word where a provider says which request it refused.
    private final MemorySegment memory;

    private final long start;

    private RequestList(
            NativeBlocks blocks,
            ListPoster poster,
            boolean sends,
            boolean datagrams,
            int buffers,
            @Nullable LibraryQueuePair sender) {
        this.blocks = blocks;
        this.sender = sender;
        this.poster = poster;
        this.sends = sends;
        this.datagrams = datagrams;
        stride = Math.ceilDiv(ibv_send_wr.SIZE + buffers * ibv_sge.SIZE, 64) * 64;
        memory = blocks.allocate(64 + (long) CAPACITY * stride, 64);
        start = memory.address() + 64;
        for (long i = 0; i < CAPACITY; i++) {
            ibv_recv_wr.sg_list.set(start + i * stride, start + i * stride + ibv_send_wr.SIZE);
        }
    }

    static RequestList ofSends(
            NativeBlocks blocks, ListPoster poster, boolean datagrams, int buffers, @Nullable LibraryQueuePair sender) {
        return new RequestList(blocks, poster, true, datagrams, buffers, sender);
    }

    public static RequestList ofReceives(NativeBlocks blocks, ListPoster poster, int buffers) {
        return new RequestList(blocks, poster, false, false, buffers, null);
    }

    @Override
    public int post(Request[] requests, int from, int to) {
        if (sender != null && !sender.isReadyToSend()) {
            throw RequestPoster.refusal(EINVAL, 0);
        }
        long first = RawMemory.bounded(start);
        if (to - from == 1) {
            write(requests[from], first, 0);
        } else {
            for (int i = from; i < to; i++) {
                long at = RawMemory.bounded(first + (long) (i - from) * stride);
                write(requests[i], at, i + 1 == to ? 0 : at + stride);
            }
        }
        long refused = RawMemory.bounded(first - Long.BYTES);
        RawMemory.setLong(refused, first);
        int status = poster.post(first, refused);
        if (status == 0) {
            return to;
        }
        int accepted = Math.clamp((memory.get(JAVA_LONG, 64 - Long.BYTES) - first) / stride, 0, to - from - 1);
        if (Math.abs(status) != ENOMEM) {
            throw RequestPoster.refusal(status, accepted);
        }
        return from + accepted;
    }

    @Override
    public PreparedPoster prepare(Request request) {
        MemorySegment own = blocks.allocateFor(request, (long) stride + Long.BYTES, 64);
        ibv_recv_wr.sg_list.set(own.address(), own.address() + ibv_send_wr.SIZE);
        write(request, own.address(), 0);
        return new Prepared(poster, sender, own.address(), own.address() + stride, request);
    }

    private void write(Request request, long at, long next) {
        int buffers = request.buffers;
        ibv_recv_wr.wr_id.set(at, request.token);
        ibv_recv_wr.next.set(at, next);
        ibv_recv_wr.num_sge.set(at, buffers);
        writeBuffer(request, 0, at + ibv_send_wr.SIZE);
        for (int i = 1; i < buffers; i++) {
            writeBuffer(request, i, at + ibv_send_wr.SIZE + (long) i * ibv_sge.SIZE);
        }
        if (sends) {
            writeSend(request, at);
        }
    }

    private static void writeBuffer(Request request, int index, long at) {
        long sizeAndKey = request.sizeAndKey(index);
        ibv_sge.addr.set(at, request.address(index));
        ibv_sge.length.set(at, sizeAndKey >>> 32);
        ibv_sge.lkey.set(at, sizeAndKey);
    }

    private void writeSend(Request request, long at) {
        int opcode = request.opcode;
        ibv_send_wr.opcode.set(at, opcode);
        ibv_send_wr.send_flags.set(at, request.flags);
        ibv_send_wr.imm_data.set(at, Integer.reverseBytes(request.immediate));
        // Every member of the `wr` union begins with this 64-bit field, so one store serves them all.
        ibv_send_wr.wr$rdma$remote_addr.set(at, request.remoteAddress);
        if (datagrams) {
            ibv_send_wr.wr$ud$remote_qpn.set(at, request.remoteNumber);
            ibv_send_wr.wr$ud$remote_qkey.set(at, request.remoteKey);
        } else if (opcode <= IBV_WR_RDMA_READ) {
            ibv_send_wr.wr$rdma$rkey.set(at, request.remoteKey);
        } else {
            ibv_send_wr.wr$atomic$compare_add.set(at, request.operand);
            ibv_send_wr.wr$atomic$swap.set(at, request.replacement);
            ibv_send_wr.wr$atomic$rkey.set(at, request.remoteKey);
        }
    }
}
