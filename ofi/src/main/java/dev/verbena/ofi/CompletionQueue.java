package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.EINTR;
import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;
import static dev.verbena.ofi.binding.Constants.FI_EAVAIL;
import static dev.verbena.ofi.binding.Constants.FI_EOTHER;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CallTarget;
import dev.verbena.ffi.Countdown;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeBlocks;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.ofi.PendingOperations.Slot;
import dev.verbena.ofi.binding.DataCalls;
import dev.verbena.ofi.binding.Structs.fi_cq_err_entry;
import dev.verbena.ofi.binding.Structs.fi_cq_msg_entry;
import dev.verbena.ofi.binding.Structs.fi_cq_tagged_entry;
import dev.verbena.ofi.binding.Tables.fi_ops_cq;
import dev.verbena.ofi.binding.Tables.fi_ops_fabric;
import dev.verbena.ofi.binding.Tables.fid_cq;
import dev.verbena.ofi.binding.Tables.fid_fabric;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Where operations complete, each exactly once. Polling it also drives software providers.
///
/// The queue, its endpoints and its address vectors belong to one thread at a time; a call that
/// overlaps another thread's throws. [#wakeUp] and `close` are safe from any thread.
public final class CompletionQueue implements AutoCloseable {
    private static final int BATCH = 16;

    final Domain domain;
    final long queue;
    final Lifetime lifetime;
    final ThreadGuard guard = new ThreadGuard("completion queue");
    final PendingOperations pending;
    final boolean critical;

    private final NativeBlocks blocks = new NativeBlocks();
    private final Waiting waiting;
    private final boolean tagged;
    private final @Nullable PollSetMirror mirror;
    private final CallTarget read = new CallTarget(fi_ops_cq.read);
    private final CallTarget sread = new CallTarget(fi_ops_cq.sread);
    private final CallTarget trywait = new CallTarget(fi_ops_fabric.trywait);
    private final Completion current = new Completion();
    private final AtomicBoolean woken = new AtomicBoolean();

    /// Our own address, for `fi_trywait`, and then the entries of one read.
    private final MemorySegment memory = blocks.allocate(64 + (long) BATCH * fi_cq_tagged_entry.SIZE, 64);

    private final long entries = memory.address() + 64;
    private int cursor;
    private int count;

    /// False once waiting in the provider would follow a pointer to an endpoint that it has freed.
    private boolean mayWait = true;

    /// Errors, and whatever was drained while an endpoint closed. One with no endpoint is a stray error.
    private final ArrayDeque<Completion> setAside = new ArrayDeque<>();

    CompletionQueue(Domain domain, int size, Waiting waiting, boolean mirrored, long queue) {
        this.domain = domain;
        this.waiting = waiting;
        tagged = domain.info().mayHaveTags();
        this.queue = queue;
        try {
            mirror = mirrored ? new PollSetMirror(queue, blocks) : null;
            pending = new PendingOperations(size);
        } catch (RuntimeException e) {
            blocks.free();
            Fids.close(queue);
            throw e;
        }
        critical = !mayBlock(domain.info().provider(), Libfabric.apiVersion());
        memory.set(JAVA_LONG, 0, queue);
        lifetime = new Lifetime("completion queue", this::destroy);
        lifetime.dependOn(domain.lifetime, this::close);
    }

    /// Delivers the completions that are ready, and returns how many there were. Never sleeps.
    public int poll(CompletionHandler handler) {
        Turn turn = guard.enter();
        try {
            lifetime.requireOpen();
            if (mirror != null) {
                mirror.polled();
            }
            if (cursor == count && setAside.isEmpty() && !read()) {
                return 0;
            }
            return deliver(handler);
        } finally {
            turn.exit();
        }
    }

    /// Like [#poll], but waits until there is a completion, the time is up, [#wakeUp] is called or the
    /// thread is interrupted. The interrupt status is kept.
    public int await(Duration timeout, CompletionHandler handler) {
        Turn turn = guard.enter();
        try {
            long start = System.nanoTime();
            for (int delivered = poll(handler); ; delivered = poll(handler)) {
                long left = Countdown.left(start, timeout);
                if (delivered > 0 || left == 0 || woken.getAndSet(false)) {
                    return delivered;
                }
                if (waiting == Waiting.POLL || !mayWait) {
                    Countdown.nap(start, left);
                } else {
                    accept(
                            "fi_cq_sread",
                            DataCalls.sread(
                                    sread.in(fid_cq.ops.get(queue)),
                                    queue,
                                    entries,
                                    BATCH,
                                    Countdown.sleepMillis(left)));
                }
            }
        } finally {
            turn.exit();
        }
    }

    /// Makes the current or the next [#await] return.
    public void wakeUp() {
        if (!woken.getAndSet(true) && waiting != Waiting.POLL) {
            signal();
        }
    }

    /// Returns a descriptor to sleep on after [#arm]. Never read or close it.
    public int descriptor() {
        waiting.requireDescriptor();
        return lifetime.holding(() -> mirror != null ? mirror.descriptor() : Fids.waitDescriptor(queue));
    }

    /// Returns true if the [#descriptor] will turn readable when there is work, and false if there is work now.
    ///
    /// On a layered provider, such as `tcp;ofi_rxm`, it is always false once an endpoint has closed.
    public boolean arm() {
        waiting.requireDescriptor();
        Turn turn = guard.enter();
        try {
            lifetime.requireOpen();
            long fabric = domain.fabric.fabric;
            boolean idle = mayWait
                    && cursor == count
                    && setAside.isEmpty()
                    && Fids.maySleep(
                            DataCalls.trywait(trywait.in(fid_fabric.ops.get(fabric)), fabric, memory.address()));
            if (idle && mirror != null) {
                mirror.update();
            }
            return idle;
        } finally {
            turn.exit();
        }
    }

    /// Closes the queue with its endpoints. Completions that were not delivered are dropped.
    @Override
    public void close() {
        exclusively(lifetime::close);
    }

    /// Makes a sleeper arm again, because an endpoint has brought the provider a new socket. Thread-safe.
    void endpointConnected() {
        if (mirror != null) {
            signal();
        }
    }

    /// `ofi_rxm` and `ofi_rxd` add each endpoint to the queue's wait set, and never take it out.
    void endpointFreed() {
        mayWait = !domain.info().isLayered();
    }

    void exclusively(Runnable action) {
        BooleanSupplier nudge = () -> {
            wakeUp();
            return true;
        };
        guard.runExclusively(nudge, action);
    }

    /// Runs a set-up call on an object of this queue's thread.
    <T> T whileOpen(Lifetime object, Supplier<T> action) {
        Turn turn = guard.enter();
        try {
            return object.holding(action);
        } finally {
            turn.exit();
        }
    }

    /// Cancels the operations of an endpoint that was just destroyed.
    ///
    /// The provider's queue is emptied first. Otherwise a late entry could name a context that a new
    /// operation has taken.
    void cancelAllOf(OfiEndpoint endpoint) {
        do {
            while (cursor < count) {
                Completion drained = new Completion();
                if (decodeNext(drained)) {
                    setAside.add(drained);
                }
            }
        } while (read());
        OfiException cancelled = new OfiException(ECANCELED, "the endpoint closed before the operation completed");
        for (Slot slot : pending.of(endpoint)) {
            Completion completion = new Completion();
            completion.failure = cancelled;
            pending.finish(slot, completion);
            setAside.add(completion);
        }
        // The provider knows nothing of these, so it would leave a sleeper asleep.
        if (waiting == Waiting.DESCRIPTOR && !setAside.isEmpty()) {
            signal();
        }
    }

    private void signal() {
        if (lifetime.tryRetain()) {
            try {
                fi_ops_cq.signal.call(fid_cq.ops.get(queue), queue);
            } finally {
                lifetime.release();
            }
        }
    }

    private boolean read() {
        long result = DataCalls.call(critical, read.in(fid_cq.ops.get(queue)), queue, entries, BATCH);
        return result != -EAGAIN && accept("fi_cq_read", result);
    }

    /// Takes the result of a read, and returns whether it brought anything.
    private boolean accept(String function, long result) {
        if (result > 0) {
            cursor = 0;
            count = (int) result;
            return true;
        }
        if (result == -FI_EAVAIL) {
            return readError();
        }
        // Providers report a timeout or a wake-up in each of these ways.
        if (result != -EAGAIN && result != -EINTR && result != -ECANCELED && result != -ETIMEDOUT) {
            OfiException.check(function, result);
        }
        return false;
    }

    private int deliver(CompletionHandler handler) {
        int delivered = 0;
        while (true) {
            if (!setAside.isEmpty()) {
                Completion completion = setAside.remove();
                if (completion.endpoint == null) {
                    handler.onStrayError(requireNonNull(completion.failure));
                } else {
                    handler.onCompletion(completion);
                }
            } else if (cursor == count) {
                return delivered;
            } else if (decodeNext(current)) {
                handler.onCompletion(current);
            }
            delivered++;
        }
    }

    private boolean decodeNext(Completion into) {
        long entry = entries + (long) cursor++ * (tagged ? fi_cq_tagged_entry.SIZE : fi_cq_msg_entry.SIZE);
        Slot slot = pending.find(fi_cq_msg_entry.op_context.get(entry));
        if (slot == null) {
            return false;
        }
        into.length = fi_cq_msg_entry.len.get(entry);
        into.tag = tagged ? fi_cq_tagged_entry.tag.get(entry) : 0;
        pending.finish(slot, into);
        return true;
    }

    private boolean readError() {
        try (Scratch scratch = new Scratch()) {
            int room = fi_cq_err_entry.ROOM;
            long entry = scratch.allocate(room);
            long table = fid_cq.ops.get(queue);
            long status = fi_ops_cq.readerr.call(table, queue, entry, 0);
            if (status == -EAGAIN || OfiException.check("fi_cq_readerr", status) == 0) {
                return false;
            }
            int code = fi_cq_err_entry.err.getInt(entry);
            // For the tcp and net providers, prov_errno is just the errno that the thread's last system call left, so
            // it is ignored.
            boolean stale = domain.info().provider().matches("(tcp|net)(;.*)?");
            int providerCode = stale ? 0 : fi_cq_err_entry.prov_errno.getInt(entry);
            String detail = "";
            // A layered provider's fi_cq_strerror goes through one of its endpoints, and crashes if none is left.
            if (!domain.info().isLayered() && providerCode != 0 && Math.abs(providerCode) != Math.abs(code)) {
                long data = fi_cq_err_entry.err_data.get(entry);
                long text = fi_ops_cq.strerror.call(table, queue, providerCode, data, scratch.allocate(room), room - 1);
                detail = text > 0 ? "; the provider says: " + RawMemory.getString(text) : "";
            }
            Completion completion = new Completion();
            completion.length = fi_cq_err_entry.len.get(entry);
            completion.tag = fi_cq_err_entry.tag.get(entry);
            Slot slot = pending.find(fi_cq_err_entry.op_context.get(entry));
            String what =
                    slot == null ? "an operation" : "a " + slot.kind.name().toLowerCase(Locale.ROOT);
            completion.failure = OfiException.of(what, code == 0 ? FI_EOTHER : code, providerCode, detail);
            if (slot != null) {
                pending.finish(slot, completion);
            }
            setAside.add(completion);
            return true;
        }
    }

    /// Posts and polls can wait: in `sockets` and `verbs;ofi_rxm` for a connection, in `cxi` for room, and in an old
    /// `shm`, which `efa` uses too, for a peer's lock. So a provider is taken to wait unless we know better.
    static boolean mayBlock(String provider, int api) {
        return provider.equals("shm") ? api < Libfabric.V1_20 : !provider.matches("verbs|(tcp|net|udp)(;.*)?");
    }

    private void destroy() {
        Fids.close(queue);
        if (mirror != null) {
            mirror.close();
        }
        pending.close();
        setAside.clear();
        cursor = count;
        blocks.free();
    }
}
