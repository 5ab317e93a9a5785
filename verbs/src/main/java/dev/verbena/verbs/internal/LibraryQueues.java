package dev.verbena.verbs.internal;

import static dev.verbena.verbs.binding.VerbsConstants.IBV_WC_EX_WITH_COMPLETION_TIMESTAMP;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.ErrnoBlock;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.Scratch;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.binding.EventCalls;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_comp_channel;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context_ops;
import dev.verbena.verbs.binding.VerbsObjects.verbs_context;
import dev.verbena.verbs.binding.VerbsStructs.ibv_cq_init_attr_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_init_attr_ex;
import dev.verbena.verbs.binding.VerbsStructs.ibv_srq_init_attr;
import java.lang.foreign.MemorySegment;
import java.util.function.LongConsumer;
import java.util.function.LongUnaryOperator;

/// The queues that libibverbs makes.
public record LibraryQueues(Context context) implements QueueProvider {
    private record Channel(long handle, NativeBlocks blocks, MemorySegment results, MemorySegment errno)
            implements RawChannel {
        @Override
        public int descriptor() {
            return ibv_comp_channel.fd.getInt(handle);
        }

        /// Acknowledges each event at once, because destroying a queue blocks until all of its events have been
        /// acknowledged.
        @Override
        public long next() {
            if (EventCalls.getEvent(errno, handle, results.address(), results.address() + Long.BYTES) != 0) {
                Calls.requireMerelyEmpty("ibv_get_cq_event", errno);
                return 0;
            }
            long queue = results.get(JAVA_LONG, 0);
            EventCalls.acknowledge(queue, 1);
            return queue;
        }

        @Override
        public void destroy() {
            Calls.run(Ibverbs.ibv_destroy_comp_channel, handle);
            blocks.free();
        }
    }

    private record Shared(long handle, NativeBlocks blocks, RequestPoster receives) implements RawSharedQueue {
        @Override
        public void destroy() {
            Calls.run(Ibverbs.ibv_destroy_srq, handle);
            blocks.free();
        }
    }

    @Override
    public RawChannel openChannel() {
        long channel = Calls.create(Ibverbs.ibv_create_comp_channel, context.address());
        NativeBlocks blocks = new NativeBlocks();
        return new Channel(channel, blocks, blocks.allocate(2L * Long.BYTES, Long.BYTES), ErrnoBlock.allocate(blocks));
    }

    @Override
    public RawCompletionQueue openCompletionQueue(RawCompletionQueue.Options options) {
        if (options.extended()) {
            return openCompletionQueue(
                    options,
                    attributes -> Calls.created(
                            "ibv_create_cq_ex",
                            context.callExtended(verbs_context.create_cq_ex, context.address(), attributes)));
        }
        long queue = Calls.create(
                Ibverbs.ibv_create_cq, context.address(), options.size(), 0, channelOf(options), options.vector());
        return new LibraryCompletionQueue(context, queue, options);
    }

    /// Opens a completion queue with `create`, which takes an `ibv_cq_init_attr_ex` and returns the native queue.
    public LibraryCompletionQueue openCompletionQueue(RawCompletionQueue.Options options, LongUnaryOperator create) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_cq_init_attr_ex.ROOM);
            ibv_cq_init_attr_ex.cqe.set(attributes, options.size());
            ibv_cq_init_attr_ex.channel.set(attributes, channelOf(options));
            ibv_cq_init_attr_ex.comp_vector.set(attributes, options.vector());
            ibv_cq_init_attr_ex.wc_flags.set(
                    attributes,
                    ExtendedPoller.FIELDS | (options.timestamps() ? IBV_WC_EX_WITH_COMPLETION_TIMESTAMP : 0));
            return new LibraryCompletionQueue(context, create.applyAsLong(attributes), options);
        }
    }

    @Override
    public RawSharedQueue openSharedQueue(ProtectionDomain domain, int size, int buffers) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_srq_init_attr.SIZE);
            ibv_srq_init_attr.attr$max_wr.set(attributes, size);
            ibv_srq_init_attr.attr$max_sge.set(attributes, buffers);
            long queue = Calls.create(
                    Ibverbs.ibv_create_srq, Internals.get().handleOf(domain).address(), attributes);
            NativeBlocks blocks = new NativeBlocks();
            return new Shared(
                    queue,
                    blocks,
                    RequestList.ofReceives(
                            blocks,
                            LibraryPoster.of(context.operation(ibv_context_ops.post_srq_recv), queue, null),
                            buffers));
        }
    }

    @Override
    public RawQueuePair openQueuePair(RawQueuePair.Options options) {
        return openQueuePair(
                options,
                attributes -> options.extended()
                        ? Calls.created(
                                "ibv_create_qp_ex",
                                context.callExtended(verbs_context.create_qp_ex, context.address(), attributes))
                        : Calls.create(Ibverbs.ibv_create_qp, ibv_qp_init_attr_ex.pd.get(attributes), attributes));
    }

    /// Opens a queue pair with `create`, which takes an `ibv_qp_init_attr_ex` and returns the native queue pair. That
    /// struct begins as `ibv_qp_init_attr` does, so it also suits a call that wants the plain one.
    public RawQueuePair openQueuePair(RawQueuePair.Options options, LongUnaryOperator create) {
        return openQueuePair(options, create, pair -> Calls.run(Ibverbs.ibv_destroy_qp, pair));
    }

    /// As above, with the call that destroys the native queue pair.
    public RawQueuePair openQueuePair(RawQueuePair.Options options, LongUnaryOperator create, LongConsumer destroy) {
        return new LibraryQueuePair(context, options, create, destroy);
    }

    private static long channelOf(RawCompletionQueue.Options options) {
        return options.channel() instanceof Channel channel ? channel.handle() : 0;
    }
}
