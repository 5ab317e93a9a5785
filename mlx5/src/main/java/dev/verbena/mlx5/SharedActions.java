package dev.verbena.mlx5;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.binding.Steering;
import dev.verbena.verbs.internal.Calls;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/// One domain's native actions. Rules with equal actions share them, since some take scarce device memory.
/// Thread-safe. Callers keep the domain, and whatever an action names, alive until they have let it go.
final class SharedActions {
    /// An action is built differently for a root table, and libmlx5 misreads one of the wrong kind.
    private record Key(Action action, boolean root) {}

    private record Made(long handle, Lifetime users) {}

    final long domain;
    private final Map<Key, Made> made = new HashMap<>();

    SharedActions(long domain) {
        this.domain = domain;
    }

    /// Returns a `mlx5dv_dr_action`, and adds the step that lets it go.
    synchronized long acquire(Action action, boolean root, Undo undo) {
        if (action instanceof Action.Meter metering) {
            return metering.meter().handle;
        }
        Key key = new Key(action, root);
        Made existing = made.get(key);
        Made shared = existing == null ? create(key) : existing;
        shared.users().retainAgain();
        // From here on, only its users keep it.
        shared.users().close();
        undo.add(() -> release(shared));
        return shared.handle();
    }

    /// Returns an array of them.
    long acquireAll(List<Action> actions, boolean root, Scratch scratch, Undo undo) {
        long list = scratch.allocate((long) actions.size() * Long.BYTES);
        for (int i = 0; i < actions.size(); i++) {
            RawMemory.setLong(list + (long) i * Long.BYTES, acquire(actions.get(i), root, undo));
        }
        return list;
    }

    private synchronized void release(Made shared) {
        shared.users().release();
    }

    private Made create(Key key) {
        try (Scratch scratch = new Scratch();
                Undo undo = new Undo()) {
            long handle = key.action().create(new Action.Site(this, key.root(), scratch, undo));
            undo.add(() -> Calls.run(Steering.mlx5dv_dr_action_destroy, handle));
            undo.add(() -> made.remove(key));
            Made shared = new Made(handle, new Lifetime("flow action", undo.keep()));
            made.put(key, shared);
            return shared;
        }
    }
}
