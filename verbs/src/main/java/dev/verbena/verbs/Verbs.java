package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ENODEV;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ffi.libc.Memlock;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.internal.Calls;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/// libibverbs, which is loaded at the first call here. Thread-safe.
@SuppressWarnings("exports")
public final class Verbs {
    /// A device belongs to the copy of libmlx5 that was loaded when it was first listed.
    private static final NativeLibrary MLX5_PROVIDER = new NativeLibrary("mlx5", List.of("libmlx5.so.1"), "", Map.of());

    static {
        PackageAccess.install();
    }

    private Verbs() {}

    public static boolean isAvailable() {
        return unavailabilityCause() == null;
    }

    /// Returns why the library cannot be loaded, with the remedy, or null if it can. It may have no devices.
    public static @Nullable VerbsException unavailabilityCause() {
        try {
            Ibverbs.ibv_get_device_list.require();
            return null;
        } catch (UnavailableException e) {
            return new VerbsException(ENOSYS, requireNonNull(e.getMessage()));
        }
    }

    /// Lists the devices. A kernel with no RDMA support has none.
    public static List<DeviceInfo> devices() {
        return withDevices(devices -> devices.stream().map(DeviceInfo::new).toList());
    }

    /// Opens a device by its name, such as `mlx5_0`.
    public static VerbsDevice open(String name) {
        return withDevice(name, device -> {
            long context = Calls.attempt(Ibverbs.ibv_open_device, device);
            if (context < 0) {
                throw Calls.failure(
                        "ibv_open_device(" + name + ")",
                        context,
                        "; check that its /dev/infiniband/uverbs file is in this container, and that you may write to it");
            }
            return adopt(context);
        });
    }

    /// Makes registered memory safe against `fork`, on kernels before 5.12. Call it before registering any.
    ///
    /// Java's own way of starting processes needs no such care.
    public static void prepareForFork() {
        Calls.run(Ibverbs.ibv_fork_init);
    }

    /// Returns how many bytes this process may pin, or nothing if there is no limit.
    public static OptionalLong memlockLimit() {
        NativeAccess.require();
        return Memlock.limit() < 0 ? OptionalLong.empty() : OptionalLong.of(Memlock.limit());
    }

    /// Loads the libraries that the user chose, before librdmacm or a listing brings in the system's copies. The
    /// objects of one copy mean nothing to another.
    static void load() {
        VerbsException missing = unavailabilityCause();
        if (missing != null) {
            throw missing;
        }
        if (MLX5_PROVIDER.isChosenByUser()) {
            try {
                var _ = MLX5_PROVIDER.load();
            } catch (UnavailableException ignored) {
                // Verbs work without it, and the mlx5 module reports it.
            }
        }
    }

    static VerbsDevice adopt(long context) {
        return new VerbsDevice(context, false, () -> Calls.run(Ibverbs.ibv_close_device, context));
    }

    static <T> T withDevice(String name, LongFunction<T> use) {
        return withDevices(devices -> {
            List<String> names = devices.stream()
                    .map(device -> new DeviceInfo(device).name())
                    .toList();
            if (!names.contains(name)) {
                throw new VerbsException(ENODEV, "there is no RDMA device '" + name + "'; this host has " + names);
            }
            return use.apply(devices.get(names.indexOf(name)));
        });
    }

    /// Returns the pointers of a list that ends in null.
    static List<Long> pointers(long list) {
        return LongStream.iterate(list, at -> at + Long.BYTES)
                .map(RawMemory::getLong)
                .takeWhile(pointer -> pointer != 0)
                .boxed()
                .toList();
    }

    /// Listing loads the providers' libraries.
    private static <T> T withDevices(Function<List<Long>, T> use) {
        load();
        long list = SignalGuard.around(() -> Calls.attempt(Ibverbs.ibv_get_device_list, 0));
        if (list < 0) {
            return use.apply(List.of());
        }
        try {
            return use.apply(pointers(list));
        } finally {
            Ibverbs.ibv_free_device_list.call(list);
        }
    }
}
