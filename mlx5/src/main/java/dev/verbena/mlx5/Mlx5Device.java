package dev.verbena.mlx5;

import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_OBJ_CQ;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_OBJ_QP;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_BF;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_UAR_ALLOC_TYPE_NC;
import static java.util.Objects.requireNonNull;

import dev.verbena.cuda.CudaStream;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Scratch;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_context;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_cq;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_obj;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_qp;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.direct.DirectChannel;
import dev.verbena.mlx5.direct.DirectCompletionQueue;
import dev.verbena.mlx5.direct.DirectQueuePair;
import dev.verbena.mlx5.direct.DirectSharedQueue;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.binding.VerbsObjects.ibv_context;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.internal.LibraryCompletionQueue;
import java.lang.foreign.MemorySegment;
import java.util.List;

/// What a ConnectX or BlueField device can do beyond verbs. It is a view, and ends with its device. Thread-safe.
public final class Mlx5Device {
    private final VerbsDevice device;
    private final Lifetime lifetime;
    private final Devx devx;

    private Mlx5Device(VerbsDevice device) {
        this.device = device;
        lifetime = Handles.lifetimeOf(device);
        devx = Devx.of(device);
    }

    /// Takes a device from [Mlx5#open], `Verbs.open` or the connection manager. The last two have DEVX only
    /// where the kernel allows it.
    public static Mlx5Device of(VerbsDevice device) {
        Internals.Handle context = Internals.get().handleOf(device);
        return context.lifetime().holding(() -> {
            Mlx5.requireDriven(ibv_context.device.get(context.address()), device.toString());
            return new Mlx5Device(device);
        });
    }

    public Mlx5Attributes attributes() {
        try (Scratch scratch = new Scratch()) {
            long struct = scratch.allocate(mlx5dv_context.ROOM);
            mlx5dv_context.comp_mask.set(struct, Mlx5Attributes.WANTED);
            return lifetime.holding(() -> {
                Calls.run(Mlx5dv.mlx5dv_query_device, devx.context, struct);
                return new Mlx5Attributes(struct);
            });
        }
    }

    /// Queries a port. They count from 1.
    public Mlx5Port port(int number) {
        return lifetime.holding(
                () -> Mlx5Port.query(devx.context, Calls.inRange("a port's number", number, 1, 0xFFFF)));
    }

    /// Returns a block of the firmware's current capabilities, such as [Ifc#MLX5_CAP_GENERAL].
    public Mailbox capabilities(int type) {
        return lifetime.holding(() -> devx.queryCapabilities(type));
    }

    /// Has libmlx5 take the rings of the verbs queues that are opened from now on from an allocator. Call it once,
    /// on a device that is not the connection manager's. Its completion queues can then no longer be resized.
    public void allocateRingsKeptAliveByCaller(RingAllocator allocator) {
        requireNonNull(allocator, "allocator");
        lifetime.holding(() -> {
            Internals.get().expectRingAllocator(device);
            Internals.get()
                    .vendorOf(device, AllocatorCallbacks.class, AllocatorCallbacks::new)
                    .install(devx.context, allocator);
            return this;
        });
    }

    /// Runs a command that concerns no object, and returns its reply.
    ///
    /// @throws FirmwareException if the firmware refuses, as it does for every command here
    public Mailbox command(Mailbox command, int replySize) {
        return lifetime.holding(() -> Devx.run(Mlx5dv.mlx5dv_devx_general_cmd, devx.context, command, replySize));
    }

    /// Runs a command that makes an object.
    ///
    /// @param uses the objects that the command names. They outlive the new one, and closing one closes it.
    public DevxObject createObject(Mailbox command, int replySize, AutoCloseable... uses) {
        return Handles.childOf(device, List.of(uses), () -> new DevxObject(device, devx.create(command, replySize)));
    }

    /// Runs a query that names a queue pair of either kind.
    public Mailbox query(QueuePair pair, Mailbox command, int replySize) {
        return run(pair, Mlx5dv.mlx5dv_devx_obj_query, Mlx5dv.mlx5dv_devx_qp_query, command, replySize);
    }

    /// Runs a command that changes a queue pair of either kind. Change its state only with `QueuePair.modify`.
    public Mailbox modify(QueuePair pair, Mailbox command, int replySize) {
        return run(pair, Mlx5dv.mlx5dv_devx_obj_modify, Mlx5dv.mlx5dv_devx_qp_modify, command, replySize);
    }

    /// Returns the number that commands name a domain by.
    public int numberOf(ProtectionDomain domain) {
        var _ = Handles.of(device, domain);
        return Devx.numberOf(domain);
    }

    /// Returns the number of the event queue behind an interrupt vector.
    public int eventQueueNumber(int vector) {
        return lifetime.holding(
                () -> devx.eventQueue(Calls.inRange("a vector", vector, 0, device.completionVectors() - 1L)));
    }

    public Uar openUar(Uar.Type type) {
        int flag = requireNonNull(type) == Uar.Type.BLUE_FLAME ? MLX5DV_UAR_ALLOC_TYPE_BF : MLX5DV_UAR_ALLOC_TYPE_NC;
        return Handles.childOf(
                device,
                List.of(),
                () -> new Uar(device, Calls.create(Mlx5dv.mlx5dv_devx_alloc_uar, devx.context, flag)));
    }

    public EventChannel openEventChannel() {
        return Handles.childOf(device, List.of(), () -> new EventChannel(device, new DirectChannel(devx, true)));
    }

    public QueryChannel openQueryChannel() {
        return Handles.childOf(
                device,
                List.of(),
                () -> new QueryChannel(device, Calls.create(Mlx5dv.mlx5dv_devx_create_cmd_comp, devx.context)));
    }

    /// Allocates and registers zeroed memory, which is freed with the umem.
    public Umem allocateUmem(long size) {
        Pages pages = Calls.allocate(size);
        try {
            return registerUmemKeptAliveByCaller(pages.segment(), pages::free);
        } catch (RuntimeException e) {
            pages.free();
            throw e;
        }
    }

    /// Registers page-aligned memory from `Arena.ofAuto()` or `Arena.global()`, and keeps it alive.
    public Umem registerUmem(MemorySegment memory) {
        Pages.requireUnclosable(memory, "registerUmemKeptAliveByCaller");
        return registerUmemKeptAliveByCaller(memory, () -> {});
    }

    /// Registers any page-aligned native memory, on the caller's promise that it stays mapped until `released` has run.
    /// If this throws, `released` never runs.
    public Umem registerUmemKeptAliveByCaller(MemorySegment memory, Runnable released) {
        Pages.requireWritableNative(memory);
        return registerUmem(DeviceMemory.peerKeptAliveByCaller(memory.address(), memory.byteSize(), released)
                .withMappingKeptAliveByCaller(memory, () -> {}));
    }

    public Umem registerUmem(DeviceMemory memory) {
        return Umem.register(devx, memory);
    }

    /// Registers a GPU's memory, as a dmabuf if that works and otherwise as peer memory. It closes with the memory.
    public Umem registerUmem(GpuMemory memory) {
        return memory.registerUmem(devx);
    }

    /// Opens a DEVX completion queue in memory of your choosing.
    public CompletionQueue open(CompletionQueue.Builder queue, Placement placement) {
        Calls.requireSame(device, Internals.get().deviceOf(queue), "the builder is another device's");
        return placement.open(
                device,
                supplies -> Internals.get().open(queue, options -> new DirectCompletionQueue(devx, options, supplies)),
                CompletionQueue::close);
    }

    /// Opens a DEVX queue pair in memory of your choosing.
    public QueuePair open(QueuePair.Builder pair, Placement placement) {
        Calls.requireSame(device, Internals.get().deviceOf(pair), "the builder is another device's");
        return placement.open(
                device,
                supplies -> Internals.get().open(pair, options -> new DirectQueuePair(devx, options, supplies)),
                QueuePair::close);
    }

    /// Begins a DEVX queue pair that a CUDA stream rings and waits for.
    public StreamQueuePair.Builder queuePairOn(CudaStream stream, ProtectionDomain domain) {
        Handles.of(device, domain).lifetime().requireOpen();
        Handles.requireDirect(device, true);
        return new StreamQueuePair.Builder(this, domain, stream);
    }

    /// Opens a DEVX shared receive queue in memory of your choosing, which the CPU must be able to reach.
    public SharedReceiveQueue openSharedReceiveQueue(
            ProtectionDomain domain, int size, int buffers, Placement placement) {
        var _ = Handles.of(device, domain);
        return placement.open(
                device,
                supplies -> Internals.get()
                        .open(
                                domain,
                                size,
                                buffers,
                                () -> new DirectSharedQueue(devx, domain, size, buffers, supplies)),
                SharedReceiveQueue::close);
    }

    /// Says where a completion queue of either kind lies. The addresses last until it is closed.
    ///
    /// One of libibverbs's is then yours to read. libmlx5 gives it up, so it cannot be polled, armed or resized.
    public CompletionRing ringOf(CompletionQueue queue) {
        Handles.of(device, queue).lifetime().requireOpen();
        if (Internals.get().rawOf(queue) instanceof DirectCompletionQueue direct) {
            return direct.ring();
        }
        ((LibraryCompletionQueue) Internals.get().rawOf(queue))
                .disown("libmlx5 gave this queue up at Mlx5Device.ringOf; read its ring, or use Mlx5.open");
        return Devx.describe(
                queue,
                MLX5DV_OBJ_CQ,
                mlx5dv_obj.cq$in,
                ring -> new CompletionRing(
                        mlx5dv_cq.cqn.getInt(ring),
                        mlx5dv_cq.buf.get(ring),
                        mlx5dv_cq.cqe_cnt.getInt(ring),
                        mlx5dv_cq.cqe_size.getInt(ring),
                        mlx5dv_cq.dbrec.get(ring)));
    }

    /// Says where a queue pair of either kind lies. The addresses last until it is closed.
    public WorkRings ringsOf(QueuePair pair) {
        Handles.of(device, pair).lifetime().requireOpen();
        if (Internals.get().rawOf(pair) instanceof DirectQueuePair direct) {
            return direct.rings();
        }
        return Devx.describe(
                pair,
                MLX5DV_OBJ_QP,
                mlx5dv_obj.qp$in,
                rings -> new WorkRings(
                        mlx5dv_qp.sq$buf.get(rings),
                        mlx5dv_qp.sq$wqe_cnt.getInt(rings),
                        mlx5dv_qp.rq$buf.get(rings),
                        mlx5dv_qp.rq$wqe_cnt.getInt(rings),
                        mlx5dv_qp.rq$stride.getInt(rings),
                        mlx5dv_qp.dbrec.get(rings),
                        mlx5dv_qp.bf$reg.get(rings)));
    }

    /// Frees the places of a DEVX queue pair's oldest requests, when a GPU has taken their completions. Call it
    /// on the thread that posts.
    public void retire(QueuePair pair, int sends, int receives) {
        Handles.of(device, pair).lifetime().requireOpen();
        Handles.requireDirect(device, true);
        ((DirectQueuePair) Internals.get().rawOf(pair)).retire(sends, receives);
    }

    /// Opens a queue of copies between a domain's regions, which the adapter's DMA engine carries out.
    ///
    /// @throws dev.verbena.verbs.VerbsException that is not supported, on an adapter with no such engine
    public DmaEngine openDmaEngine(ProtectionDomain domain, DmaEngine.Handler handler) {
        return Handles.of(device, domain)
                .lifetime()
                .holding(() -> new DmaEngine(devx, domain, requireNonNull(handler, "handler")));
    }

    /// Opens an extended completion queue with libmlx5's own features, on a device from `Verbs.open`.
    public CompletionQueue openWith(CompletionQueue.Builder queue, CompletionFeature... features) {
        return FeaturedQueues.open(devx, queue, List.of(features));
    }

    /// Opens a queue pair with libmlx5's own features, on a device from `Verbs.open`.
    public QueuePair openWith(QueuePair.Builder pair, PairFeature... features) {
        return FeaturedQueues.open(devx, pair, List.of(features));
    }

    /// Begins a receive queue that belongs to no queue pair, on a device from `Verbs.open`.
    public WorkQueue.Builder workQueue(ProtectionDomain domain, CompletionQueue completions) {
        return new WorkQueue.Builder(devx, domain, completions);
    }

    /// Opens a key that can stand for up to a number of ranges, on a device from `Verbs.open`.
    public IndirectKey openIndirectKey(ProtectionDomain domain, int ranges) {
        return IndirectKey.open(device, domain, ranges);
    }

    public Var openVar() {
        return Handles.childOf(device, List.of(), () -> Var.open(devx));
    }

    /// Begins an entry of the adapter's packet pacing table.
    public RateLimit.Builder rateLimit(long kilobitsPerSecond) {
        return new RateLimit.Builder(devx, kilobitsPerSecond);
    }

    /// Opens a place for steering tables, which libmlx5 calls direct rules.
    public FlowDomain openFlowDomain(FlowDomain.Type type) {
        return Handles.childOf(device, List.of(), () -> FlowDomain.open(devx, type));
    }

    /// Opens a matcher in the kernel's own table, with no domain. Its rules can count, tag, drop, miss, and
    /// deliver to a queue pair or a TIR.
    ///
    /// @param priority the lowest is tried first
    /// @param fields gives the fields and bits that its rules compare. The values are ignored.
    public FlowMatcher openFlowMatcher(FlowDomain.Type type, int priority, FlowMatch fields) {
        return Handles.childOf(device, List.of(), () -> FlowMatcher.inKernel(devx, type, priority, fields));
    }

    public FlowCounter openFlowCounter() {
        return Handles.childOf(device, List.of(), () -> FlowCounter.open(devx));
    }

    private Mailbox run(QueuePair pair, CFunction onDirect, CFunction onVerbs, Mailbox command, int replySize) {
        Internals.Handle target = Handles.of(device, pair);
        return target.lifetime()
                .holding(() ->
                        Devx.run(Handles.isDirect(device) ? onDirect : onVerbs, target.address(), command, replySize));
    }
}
