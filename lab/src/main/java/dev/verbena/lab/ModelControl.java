package dev.verbena.lab;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.NativeLibrary;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Map;

/// The functions of `mlx5sim.h`, for a JVM that runs on the [Model].
public final class ModelControl {
    private static final NativeLibrary MODEL = new NativeLibrary(
            "mlx5sim", List.of(Model.folder().resolve("build/libmlx5sim.so").toString()), "run make there", Map.of());
    private static final CFunction OBJECTS = MODEL.function("int mlx5sim_objects(void)");
    private static final CFunction PINNED_BYTES = MODEL.function("size_t mlx5sim_pinned_bytes(void)");
    private static final CFunction PAUSE = MODEL.function("void mlx5sim_pause(int)");
    private static final CFunction STEP = MODEL.function("void mlx5sim_step(void)");
    private static final CFunction REFUSE = MODEL.function("void mlx5sim_refuse(int, int, int)");
    private static final CFunction REFUSAL_PENDING = MODEL.function("int mlx5sim_refusal_pending(void)");
    private static final CFunction FAIL_ENTRY = MODEL.function("void mlx5sim_fail_wqe(int, int)");
    private static final CFunction SET_PORT = MODEL.function("void mlx5sim_set_port(int)");

    private static final CFunction SET_PORT_OF = MODEL.function("void mlx5sim_set_port_of(unsigned, int)");
    private static final CFunction FAIL_DEVICE = MODEL.function("void mlx5sim_fail_device(unsigned)");
    private static final CFunction FAIL_QUEUES = MODEL.function("void mlx5sim_fail_completion_queues(unsigned)");
    private static final CFunction FAIL_PAIRS = MODEL.function("void mlx5sim_fail_queue_pairs(unsigned)");
    private static final CFunction SET_QUIRKS = MODEL.function("void mlx5sim_set_quirks(const char *)");

    private ModelControl() {}

    public static boolean isRoce() {
        return "roce".equals(System.getenv("MLX5SIM_LINK"));
    }

    /// Returns how many objects this process has on the device.
    public static int objects() {
        return (int) OBJECTS.call();
    }

    /// Returns how many bytes a kernel would have pinned for this process's regions and queues.
    public static long pinnedBytes() {
        return PINNED_BYTES.call();
    }

    /// Stops or restarts the thread that plays the adapter.
    public static void pause(boolean paused) {
        PAUSE.call(paused ? 1 : 0);
    }

    /// Does all the adapter's pending work on this thread.
    public static void step() {
        STEP.call();
    }

    /// Has one later call that makes or changes an object refused. 1 is the next, and 0 is none.
    public static void refuse(int nth, int status, int syndrome) {
        REFUSE.call(nth, status, syndrome);
    }

    /// Runs an action again and again, refusing its first call, then its second, and so on, until it needs no more.
    ///
    /// It goes round twice, since a call that succeeded may be cached and so shift the numbers of the later ones.
    ///
    /// @return how many refusals there were in the second round
    public static int refuseEachCallInTurn(Runnable action) {
        var _ = refuseInTurn(action);
        return refuseInTurn(action);
    }

    private static int refuseInTurn(Runnable action) {
        for (int nth = 1; ; nth++) {
            refuse(nth, 0x0f, 0xbad);
            try {
                action.run();
                if (REFUSAL_PENDING.call() != 0) {
                    return nth - 1;
                }
            } finally {
                refuse(0, 0, 0);
            }
        }
    }

    /// Has one later send entry complete with a syndrome.
    public static void failEntry(int nth, int syndrome) {
        FAIL_ENTRY.call(nth, syndrome);
    }

    public static void setPort(boolean active) {
        SET_PORT.call(active ? 1 : 0);
    }

    public static void setPort(int device, boolean active) {
        SET_PORT_OF.call(device, active ? 1 : 0);
    }

    /// Raises a device's fatal event.
    public static void failDevice(int device) {
        FAIL_DEVICE.call(device);
    }

    /// Raises the error event of each of a device's completion queues.
    public static void failCompletionQueues(int device) {
        FAIL_QUEUES.call(device);
    }

    /// Raises the fatal event of each of a device's queue pairs.
    public static void failQueuePairs(int device) {
        FAIL_PAIRS.call(device);
    }

    /// Takes what `MLX5SIM_WITH` does.
    public static void setQuirks(String names) {
        try (Arena arena = Arena.ofConfined()) {
            SET_QUIRKS.call(arena.allocateFrom(names).address());
        }
    }
}
