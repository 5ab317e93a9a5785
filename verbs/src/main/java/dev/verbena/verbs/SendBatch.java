package dev.verbena.verbs;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_FENCE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_INLINE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SIGNALED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_SEND_SOLICITED;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_ATOMIC_CMP_AND_SWP;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_ATOMIC_FETCH_AND_ADD;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_READ;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_RDMA_WRITE_WITH_IMM;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND;
import static dev.verbena.verbs.binding.VerbsConstants.IBV_WR_SEND_WITH_IMM;

import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.Request;
import dev.verbena.verbs.internal.RequestPoster;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/// Sends, writes, reads and atomics that are posted with one call. It is reused, and belongs to the
/// thread that posts.
///
/// Begin a request, describe it, and go on to the next; a batch holds up to 32. Each completes with its
/// token unless it is [#unsignaled]. If a method refuses its arguments, that request is dropped.
///
/// ```java
/// pair.sends().write(1, remote, 0).buffer(data, 0, 4096).unsignaled()
///         .send(2).inline(note, 0, 8).immediate(7)
///         .post();
/// ```
public final class SendBatch {
    /// An Ethernet header with a VLAN tag, which is as much of a raw frame as libmlx5 copies with the processor.
    private static final int FRAME_HEADER = 18;

    private final ProtectionDomain domain;
    private final QueuePair.Type type;
    private final RawQueuePair pair;
    private final int inlineSize;
    private final boolean hasAtomics;
    private final boolean connected;
    private final Confined confined;
    private final RequestChain chain;

    /// Each request's room for inline data.
    private final MemorySegment inlineData;

    /// How many more bytes the last request's remote range allows.
    private long room;

    SendBatch(QueuePair.Builder options, Confined confined, RawQueuePair pair) {
        this.pair = pair;
        this.confined = confined;
        inlineSize = pair.inlineSize();
        domain = options.domain;
        type = options.type;
        connected = type == QueuePair.Type.RC || type == QueuePair.Type.UC;
        hasAtomics = domain.device.attributes().hasAtomics();
        chain = new RequestChain(confined, pair.sends(), domain, options.sendBuffers);
        inlineData = confined.blocks.allocate((long) RequestPoster.CAPACITY * inlineSize + Request.OVERREAD, 64);
    }

    /// Begins a send on a connected queue pair, or a frame on a raw packet one. A frame's first buffer has at
    /// least 18 bytes, in host memory that was registered at its own address.
    public SendBatch send(long token) {
        require(type != QueuePair.Type.UD, "a send with no address");
        Request request = begin(token, IBV_WR_SEND, Long.MAX_VALUE);
        if (!connected) {
            request.needed = null;
        }
        return this;
    }

    /// Begins a UD send.
    public SendBatch send(long token, AddressHandle to, int queuePairNumber, int queueKey) {
        require(type == QueuePair.Type.UD, "a send with an address");
        Calls.requireSame(domain, to.domain, "the address handle is in another protection domain");
        long destination = to.destinationOn(pair);
        Request request = begin(token, IBV_WR_SEND, Long.MAX_VALUE);
        request.needed = to.lifetime;
        request.remoteAddress = destination;
        request.remoteNumber = queuePairNumber;
        request.remoteKey = queueKey;
        return this;
    }

    public SendBatch write(long token, RemoteBuffer target, long offset) {
        require(connected, "a write");
        beginRemote(token, IBV_WR_RDMA_WRITE, target, offset);
        return this;
    }

    public SendBatch read(long token, RemoteBuffer source, long offset) {
        require(type == QueuePair.Type.RC, "a read");
        beginRemote(token, IBV_WR_RDMA_READ, source, offset);
        return this;
    }

    /// Begins an addition to an aligned word. The old word goes to 8 bytes of a region.
    public SendBatch fetchAndAdd(
            long token, RemoteBuffer target, long offset, long delta, MemoryRegion result, long resultOffset) {
        return beginAtomic(token, IBV_WR_ATOMIC_FETCH_AND_ADD, target, offset, delta, 0)
                .buffer(result, resultOffset, Long.BYTES);
    }

    /// Begins a swap of an aligned word that has the expected value. The old word goes to 8 bytes of a region.
    public SendBatch compareAndSwap(
            long token,
            RemoteBuffer target,
            long offset,
            long expected,
            long replacement,
            MemoryRegion result,
            long resultOffset) {
        return beginAtomic(token, IBV_WR_ATOMIC_CMP_AND_SWP, target, offset, expected, replacement)
                .buffer(result, resultOffset, Long.BYTES);
    }

    /// Adds a buffer to the last request. It is on loan until that request, or a later one, completes.
    public SendBatch buffer(MemoryRegion region, long offset, long length) {
        Request request = chain.last();
        try {
            if (request.isInline()) {
                throw new IllegalArgumentException("a request has buffers or inline data, not both");
            }
            if (type == QueuePair.Type.RAW_PACKET && request.buffers == 0) {
                needHeaders(request, region, length);
            }
            spend(length);
            chain.addBuffer(request, region, offset, length, !carriesData(request));
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Copies bytes of any segment into the last send or write, up to [QueuePair#inlineSize] in all.
    public SendBatch inline(MemorySegment source, long offset, int length) {
        Request request = chain.last();
        try {
            long used = request.isInline() ? request.inlineLength() : 0;
            if (!carriesData(request) || (!request.isInline() && request.buffers > 0) || used + length > inlineSize) {
                throw new IllegalArgumentException(
                        "inline data is for a send or a write with no buffers, and this queue pair takes " + inlineSize
                                + " bytes of it");
            }
            spend(length);
            long place = (long) chain.lastIndex() * inlineSize;
            // Another thread may be closing the queue pair, which frees the room.
            Turn turn = confined.enter();
            try {
                MemorySegment.copy(source, offset, inlineData, place + used, length);
            } finally {
                turn.exit();
            }
            if (length > 0) {
                request.setBuffer(0, inlineData.address() + place, used + length, 0);
                request.buffers = 1;
                request.flags |= IBV_SEND_INLINE;
            }
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Gives the last send or write a number for the peer's completion. Such a write uses up a receive there.
    public SendBatch immediate(int value) {
        Request request = chain.last();
        if (!carriesData(request) || type == QueuePair.Type.RAW_PACKET) {
            throw chain.dropLast(
                    new IllegalArgumentException("only a send or a write has immediate data, and no raw frame does"));
        }
        boolean send = request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_SEND_WITH_IMM;
        request.opcode = send ? IBV_WR_SEND_WITH_IMM : IBV_WR_RDMA_WRITE_WITH_IMM;
        request.immediate = value;
        return this;
    }

    /// Has the last request complete only if it fails. Its place in the queue is freed by a later
    /// request's completion, so signal some.
    public SendBatch unsignaled() {
        chain.last().flags &= ~IBV_SEND_SIGNALED;
        return this;
    }

    /// Has the last request wake a peer that [armed][CompletionQueue#arm] for solicited messages only.
    public SendBatch solicited() {
        chain.last().flags |= IBV_SEND_SOLICITED;
        return this;
    }

    /// Has the last request wait until the earlier reads and atomics have completed.
    public SendBatch fenced() {
        chain.last().flags |= IBV_SEND_FENCE;
        return this;
    }

    /// Posts the batch.
    ///
    /// @return false if the queue is full. Those that did not fit stay, for the next `post` or for [#clear].
    /// @throws VerbsException if the queue pair is not yet ready to send, and the batch is then dropped
    public boolean post() {
        return connected ? chain.post() : chain.postHolding();
    }

    /// Takes the batch's one request out, to be posted many times. The token that it was begun with is not used.
    ///
    /// @throws IllegalStateException unless the batch holds exactly one request
    public PreparedRequest prepare() {
        return chain.prepare();
    }

    /// Returns how many requests wait to be posted.
    public int size() {
        return chain.size();
    }

    public void clear() {
        chain.clear();
    }

    private Request begin(long token, int opcode, long mostBytes) {
        Request request = chain.append(token);
        request.opcode = opcode;
        request.flags = IBV_SEND_SIGNALED;
        request.immediate = 0;
        room = mostBytes;
        return request;
    }

    private Request beginRemote(long token, int opcode, RemoteBuffer remote, long offset) {
        if (offset < 0 || offset > remote.size()) {
            throw new IndexOutOfBoundsException(
                    "offset " + offset + " is outside a remote buffer of " + remote.size() + " bytes");
        }
        Request request = begin(token, opcode, remote.size() - offset);
        request.remoteAddress = remote.address() + offset;
        request.remoteKey = remote.key();
        return request;
    }

    private SendBatch beginAtomic(long token, int opcode, RemoteBuffer target, long offset, long first, long second) {
        require(type == QueuePair.Type.RC && hasAtomics, "an atomic");
        Objects.checkFromIndexSize(offset, Long.BYTES, target.size());
        if ((target.address() + offset) % Long.BYTES != 0) {
            throw new IllegalArgumentException("an atomic's word must be aligned to 8 bytes");
        }
        Request request = beginRemote(token, opcode, target, offset);
        request.operand = first;
        request.replacement = second;
        room = Long.BYTES;
        return this;
    }

    /// The provider reads a frame's headers at the address in the request, so that must be mapped as it posts.
    private static void needHeaders(Request request, MemoryRegion region, long length) {
        if (length < FRAME_HEADER || !region.isAtItsOwnAddress()) {
            throw new IllegalArgumentException("the processor reads a frame's headers, so its first buffer needs "
                    + FRAME_HEADER + " bytes or more, in host memory that was registered with no iova of its own");
        }
        request.needed = region.lifetime;
    }

    private void spend(long length) {
        if (length > room) {
            throw new IndexOutOfBoundsException(
                    "the request runs " + (length - room) + " bytes past the remote buffer");
        }
        room -= length;
    }

    private void require(boolean possible, String what) {
        if (!possible) {
            throw new UnsupportedOperationException(
                    what + " is not possible on a queue pair of type " + type + " on " + domain.device);
        }
    }

    /// Sends and writes come first among the opcodes.
    private static boolean carriesData(Request request) {
        return request.opcode <= IBV_WR_SEND_WITH_IMM;
    }
}
