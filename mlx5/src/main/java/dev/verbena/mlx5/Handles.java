package dev.verbena.mlx5;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.mlx5.direct.DirectQueues;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/// Finds the native object and the lifetime behind any object of this API or of the verbs API.
final class Handles {
    private Handles() {}

    /// Refuses an object of another device, whose address would mean nothing to this one.
    static Internals.Handle of(VerbsDevice device, AutoCloseable object) {
        return switch (requireNonNull(object)) {
            case Resource own -> on(device, own.device, new Internals.Handle(own.handle, own.lifetime));
            default ->
                on(device, Internals.get().deviceOf(object), Internals.get().handleOf(object));
        };
    }

    static Lifetime lifetimeOf(VerbsDevice device) {
        return Internals.get().handleOf(device).lifetime();
    }

    /// Makes an object that keeps its parents alive, and is closed with any of them.
    static <T extends Resource> T childOf(
            VerbsDevice device, List<? extends AutoCloseable> parents, Supplier<T> maker) {
        List<Lifetime> all = Stream.concat(
                        Stream.of(lifetimeOf(device)),
                        parents.stream().map(parent -> of(device, parent).lifetime()))
                .distinct()
                .toList();
        return Lifetime.holdingAll(all, () -> {
            T child = maker.get();
            all.forEach(parent -> child.lifetime.dependOn(parent, child::close));
            return child;
        });
    }

    static boolean isDirect(VerbsDevice device) {
        return Internals.get().providerOf(device) instanceof DirectQueues;
    }

    /// Refuses a device whose queues are of the other kind.
    static void requireDirect(VerbsDevice device, boolean direct) {
        if (isDirect(device) != direct) {
            throw new UnsupportedOperationException(
                    direct
                            ? "this needs DEVX queues; open the device with Mlx5.open"
                            : "this needs libibverbs's queues; open the device with Verbs.open");
        }
    }

    private static Internals.Handle on(VerbsDevice device, VerbsDevice owner, Internals.Handle handle) {
        Calls.requireSame(device, owner, "the object belongs to another open device");
        return handle;
    }
}
