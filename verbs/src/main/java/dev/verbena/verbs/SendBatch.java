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
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.verbs.binding.VerbsStructs.ibv_send_wr;
import dev.verbena.verbs.binding.VerbsStructs.ibv_sge;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.RawQueuePair;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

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
    private final ProtectionDomain domain;
    private final Confined confined;
    private final QueuePair.Type type;
    private final RawQueuePair pair;
    private final int inlineSize;
    private final boolean hasAtomics;
    private final RequestChain chain;
    private final @Nullable AddressHandle[] destinations;
    private final @Nullable FrameHeaders frames;

    /// How many more bytes the last request's remote range allows.
    private long room;

    SendBatch(QueuePairBuilder options, Confined confined, RawQueuePair pair) {
        this.confined = confined;
        this.pair = pair;
        inlineSize = pair.inlineSize();
        domain = options.domain;
        type = options.type;
        hasAtomics = domain.device.attributes().hasAtomics();
        chain = new RequestChain(confined, pair.sends(), ibv_send_wr.SIZE, options.sendBuffers, inlineSize);
        destinations = new AddressHandle[type == QueuePair.Type.UD ? RequestChain.CAPACITY : 0];
        frames = type == QueuePair.Type.RAW_PACKET ? new FrameHeaders(confined, chain) : null;
    }

    /// Begins a send on a connected queue pair, or a frame on a raw packet one. A frame's first buffer has at
    /// least 18 bytes, in host memory that was registered at its own address.
    public SendBatch send(long token) {
        require(type != QueuePair.Type.UD, "a send with no address");
        begin(token, IBV_WR_SEND, Long.MAX_VALUE);
        return this;
    }

    /// Begins a UD send.
    public SendBatch send(long token, AddressHandle to, int queuePairNumber, int queueKey) {
        require(type == QueuePair.Type.UD, "a send with an address");
        Calls.requireSame(domain, to.domain, "the address handle is in another protection domain");
        long request = begin(token, IBV_WR_SEND, Long.MAX_VALUE);
        destinations[chain.end() - 1] = to;
        ibv_send_wr.wr$ud$remote_qpn.set(request, queuePairNumber);
        ibv_send_wr.wr$ud$remote_qkey.set(request, queueKey);
        return this;
    }

    public SendBatch write(long token, RemoteBuffer target, long offset) {
        require(type != QueuePair.Type.UD && frames == null, "a write");
        return beginRemote(token, IBV_WR_RDMA_WRITE, target, offset);
    }

    public SendBatch read(long token, RemoteBuffer source, long offset) {
        require(type == QueuePair.Type.RC, "a read");
        return beginRemote(token, IBV_WR_RDMA_READ, source, offset);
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
        long request = chain.last();
        try {
            if (hasFlag(request, IBV_SEND_INLINE)) {
                throw new IllegalArgumentException("a request has buffers or inline data, not both");
            }
            spend(length);
            chain.addBuffer(domain, region, offset, length, !carriesData(request));
            if (frames != null) {
                frames.added(region, length);
            }
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Copies bytes of any segment into the last send or write, up to [QueuePair#inlineSize] in all.
    public SendBatch inline(MemorySegment source, long offset, int length) {
        long request = chain.last();
        try {
            long entry = ibv_send_wr.sg_list.get(request);
            boolean begun = hasFlag(request, IBV_SEND_INLINE);
            long used = begun ? ibv_sge.length.get(entry) : 0;
            if (!carriesData(request)
                    || (!begun && ibv_send_wr.num_sge.get(request) > 0)
                    || used + length > inlineSize) {
                throw new IllegalArgumentException(
                        "inline data is for a send or a write with no buffers, and this queue pair takes " + inlineSize
                                + " bytes of it");
            }
            spend(length);
            long place = chain.inlineOffset(request);
            MemorySegment.copy(source, offset, chain.memory(), place + used, length);
            if (length > 0) {
                ibv_sge.addr.set(entry, chain.memory().address() + place);
                ibv_sge.length.set(entry, used + length);
                ibv_send_wr.num_sge.set(request, 1);
                setFlag(request, IBV_SEND_INLINE);
            }
            return this;
        } catch (RuntimeException e) {
            throw chain.dropLast(e);
        }
    }

    /// Gives the last send or write a number for the peer's completion. Such a write uses up a receive there.
    public SendBatch immediate(int value) {
        long request = chain.last();
        if (!carriesData(request) || frames != null) {
            throw chain.dropLast(
                    new IllegalArgumentException("only a send or a write has immediate data, and no raw frame does"));
        }
        int opcode = ibv_send_wr.opcode.getInt(request);
        boolean send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
        ibv_send_wr.opcode.set(request, send ? IBV_WR_SEND_WITH_IMM : IBV_WR_RDMA_WRITE_WITH_IMM);
        ibv_send_wr.imm_data.set(request, Integer.reverseBytes(value));
        return this;
    }

    /// Has the last request complete only if it fails. Its place in the queue is freed by a later
    /// request's completion, so signal some.
    public SendBatch unsignaled() {
        long request = chain.last();
        ibv_send_wr.send_flags.set(request, ibv_send_wr.send_flags.get(request) & ~IBV_SEND_SIGNALED);
        return this;
    }

    /// Has the last request wake a peer that [armed][CompletionQueue#arm] for solicited messages only.
    public SendBatch solicited() {
        setFlag(chain.last(), IBV_SEND_SOLICITED);
        return this;
    }

    /// Has the last request wait until the earlier reads and atomics have completed.
    public SendBatch fenced() {
        setFlag(chain.last(), IBV_SEND_FENCE);
        return this;
    }

    /// Posts the batch.
    ///
    /// @return false if the queue is full. Those that did not fit stay, for the next `post` or for [#clear].
    public boolean post() {
        if (frames != null) {
            return frames.post();
        }
        return type == QueuePair.Type.UD ? postDatagrams() : chain.post("ibv_post_send");
    }

    /// Returns how many requests wait to be posted.
    public int size() {
        return chain.size();
    }

    public void clear() {
        chain.clear();
    }

    /// The provider reads each handle as it posts, so none may be destroyed meanwhile.
    private boolean postDatagrams() {
        Turn turn = confined.enter();
        int from = chain.first();
        int held = from;
        try {
            for (; held < chain.end(); held++) {
                AddressHandle to = requireNonNull(destinations[held]);
                if (!to.lifetime.tryRetain()) {
                    chain.clear();
                    to.lifetime.requireOpen();
                }
                ibv_send_wr.wr$ud$ah.set(chain.at(held), to.destinationOn(pair));
            }
            return chain.post("ibv_post_send");
        } finally {
            for (int i = from; i < held; i++) {
                requireNonNull(destinations[i]).lifetime.release();
            }
            turn.exit();
        }
    }

    private long begin(long token, int opcode, long mostBytes) {
        long request = chain.append(token);
        ibv_send_wr.opcode.set(request, opcode);
        ibv_send_wr.send_flags.set(request, IBV_SEND_SIGNALED);
        room = mostBytes;
        return request;
    }

    private SendBatch beginRemote(long token, int opcode, RemoteBuffer remote, long offset) {
        Objects.checkFromIndexSize(offset, 0, remote.size());
        long request = begin(token, opcode, remote.size() - offset);
        ibv_send_wr.wr$rdma$remote_addr.set(request, remote.address() + offset);
        ibv_send_wr.wr$rdma$rkey.set(request, remote.key());
        return this;
    }

    private SendBatch beginAtomic(long token, int opcode, RemoteBuffer target, long offset, long first, long second) {
        require(type == QueuePair.Type.RC && hasAtomics, "an atomic");
        Objects.checkFromIndexSize(offset, Long.BYTES, target.size());
        if ((target.address() + offset) % Long.BYTES != 0) {
            throw new IllegalArgumentException("an atomic's word must be aligned to 8 bytes");
        }
        long request = begin(token, opcode, Long.BYTES);
        ibv_send_wr.wr$atomic$remote_addr.set(request, target.address() + offset);
        ibv_send_wr.wr$atomic$compare_add.set(request, first);
        ibv_send_wr.wr$atomic$swap.set(request, second);
        ibv_send_wr.wr$atomic$rkey.set(request, target.key());
        return this;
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
    private static boolean carriesData(long request) {
        return ibv_send_wr.opcode.get(request) <= IBV_WR_SEND_WITH_IMM;
    }

    private static boolean hasFlag(long request, int flag) {
        return (ibv_send_wr.send_flags.get(request) & flag) != 0;
    }

    private static void setFlag(long request, int flag) {
        ibv_send_wr.send_flags.set(request, ibv_send_wr.send_flags.get(request) | flag);
    }
}
