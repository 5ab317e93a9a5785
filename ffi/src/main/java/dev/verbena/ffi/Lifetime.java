package dev.verbena.ffi;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/// Decides when a native object is destroyed: once it is closed and nothing uses it. Thread-safe.
///
/// Closing a parent closes its children first. A child, a call in progress or an operation in flight
/// holds a reference, so users may close in any order and from any thread.
public final class Lifetime {
    private static final long CLOSED = 1L << 62;
    private static final VarHandle STATE = stateHandle();

    private final String name;
    private final Runnable destroy;
    private final Map<Lifetime, Runnable> children = new LinkedHashMap<>();
    private final List<Lifetime> parents = new ArrayList<>();

    /// The number of references, with [#CLOSED]. Being open counts as one reference.
    private volatile long state = 1;

    /// Starts open.
    ///
    /// @param name what to call the object in errors
    /// @param destroy runs once, on the thread that drops the last reference
    public Lifetime(String name, Runnable destroy) {
        this.name = name;
        this.destroy = destroy;
    }

    /// Keeps a parent alive until this is destroyed. The caller holds a reference to the parent.
    ///
    /// @param closeThis runs when the parent closes, at once if it already has
    public void dependOn(Lifetime parent, Runnable closeThis) {
        // An earlier parent may have closed and destroyed this already, and then nothing would let the new one go.
        if (!retainUnlessDestroyed()) {
            return;
        }
        parent.retainAgain();
        synchronized (this) {
            parents.add(parent);
        }
        synchronized (parent) {
            parent.children.put(this, closeThis);
        }
        release();
        if (!parent.isOpen()) {
            closeThis.run();
        }
    }

    public boolean isOpen() {
        return state < CLOSED;
    }

    public void requireOpen() {
        if (!isOpen()) {
            throw closedError();
        }
    }

    /// Takes a reference, or throws if the object is closed.
    public void retain() {
        if (!tryRetain()) {
            throw closedError();
        }
    }

    /// Takes a reference unless the object is closed.
    public boolean tryRetain() {
        for (long seen = state; seen < CLOSED; seen = state) {
            if (STATE.compareAndSet(this, seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    /// Takes another reference, for a caller that already has one. Works after `close` too.
    public void retainAgain() {
        var _ = (long) STATE.getAndAdd(this, 1L);
    }

    public void release() {
        if ((long) STATE.getAndAdd(this, -1L) == CLOSED + 1) {
            destroyNow();
        }
    }

    /// Runs an action while holding a reference.
    public <T> T holding(Supplier<T> action) {
        retain();
        try {
            return action.get();
        } finally {
            release();
        }
    }

    /// Runs an action while holding a reference to each.
    public static <T> T holdingAll(List<Lifetime> lifetimes, Supplier<T> action) {
        int held = 0;
        try {
            for (; held < lifetimes.size(); held++) {
                lifetimes.get(held).retain();
            }
            return action.get();
        } finally {
            lifetimes.subList(0, held).forEach(Lifetime::release);
        }
    }

    /// Closes the children, newest first, and drops the owner's reference. Later calls do nothing.
    public void close() {
        if ((long) STATE.getAndBitwiseOr(this, CLOSED) >= CLOSED) {
            return;
        }
        List<Runnable> closers;
        synchronized (this) {
            closers = new ArrayList<>(children.values()).reversed();
        }
        RuntimeException first = null;
        for (Runnable closer : closers) {
            try {
                closer.run();
            } catch (RuntimeException e) {
                first = first == null ? e : first;
            }
        }
        release();
        if (first != null) {
            throw first;
        }
    }

    private boolean retainUnlessDestroyed() {
        for (long seen = state; seen != CLOSED; seen = state) {
            if (STATE.compareAndSet(this, seen, seen + 1)) {
                return true;
            }
        }
        return false;
    }

    /// If destroying throws, the parents are leaked on purpose: the object may still use them.
    private void destroyNow() {
        destroy.run();
        List<Lifetime> held;
        synchronized (this) {
            held = List.copyOf(parents).reversed();
        }
        for (Lifetime parent : held) {
            synchronized (parent) {
                parent.children.remove(this);
            }
            parent.release();
        }
    }

    private IllegalStateException closedError() {
        return new IllegalStateException("the " + name + " is closed");
    }

    private static VarHandle stateHandle() {
        try {
            return MethodHandles.lookup().findVarHandle(Lifetime.class, "state", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Lifetime.state is missing", e);
        }
    }
}
