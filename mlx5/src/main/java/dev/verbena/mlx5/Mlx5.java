package dev.verbena.mlx5;

import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;
import static dev.verbena.mlx5.binding.Mlx5Constants.MLX5DV_CONTEXT_FLAGS_DEVX;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_context_attr;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.mlx5.direct.Devx;
import dev.verbena.mlx5.direct.DirectQueues;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Internals;
import org.jspecify.annotations.Nullable;

/// libmlx5, which is loaded at the first call here. Thread-safe.
@SuppressWarnings("exports")
public final class Mlx5 {
    private Mlx5() {}

    public static boolean isAvailable() {
        return unavailabilityCause() == null;
    }

    /// Returns why the libraries cannot be loaded, with the remedy, or null if they can.
    public static @Nullable VerbsException unavailabilityCause() {
        VerbsException beneath = Verbs.unavailabilityCause();
        if (beneath != null) {
            return beneath;
        }
        try {
            Mlx5dv.mlx5dv_is_supported.require();
            return null;
        } catch (UnavailableException e) {
            return new VerbsException(ENOSYS, requireNonNull(e.getMessage()));
        }
    }

    /// Returns whether libmlx5 drives a device.
    public static boolean isSupported(String name) {
        return Internals.get().withDevice(name, Mlx5::drives);
    }

    /// Opens a device whose queues are made by firmware commands and driven from Java, with no native call to
    /// post or poll. It takes the place of [Verbs#open], and the rest of a program stays as it is.
    ///
    /// Such queues cannot be resized or drained, and their asynchronous events come through an [EventChannel].
    public static VerbsDevice open(String name) {
        long context = Internals.get().withDevice(name, device -> {
            requireDriven(device, name);
            try (Scratch scratch = new Scratch()) {
                long attributes = scratch.allocate(mlx5dv_context_attr.SIZE);
                mlx5dv_context_attr.flags.set(attributes, MLX5DV_CONTEXT_FLAGS_DEVX);
                return Calls.attempt(Mlx5dv.mlx5dv_open_device, device, attributes);
            }
        });
        if (context < 0) {
            throw Calls.failure(
                    "opening " + name + " with DEVX",
                    context,
                    "; DEVX needs Linux 4.20 or later, firmware that allows it and the right to write to the device's"
                            + " /dev/infiniband/uverbs file, so use verbs where it is refused");
        }
        return Internals.get().adopt(context, device -> {
            Devx devx = Devx.of(device);
            var _ = devx.capabilities();
            return new DirectQueues(devx);
        });
    }

    static void requireDriven(long device, String name) {
        if (!drives(device)) {
            throw new VerbsException(EOPNOTSUPP, name + " is not a ConnectX or BlueField device; use verbs on it");
        }
    }

    private static boolean drives(long device) {
        return Calls.attempt(Mlx5dv.mlx5dv_is_supported, device) == 1;
    }
}
