import org.jspecify.annotations.NullMarked;

/// NVIDIA GPUs, on the driver's API alone: memory that every transport carries, streams and events.
///
/// Start at [dev.verbena.cuda.Cuda].
@NullMarked
@SuppressWarnings("module") // dev.verbena.mlx5 is built after this one.
module dev.verbena.cuda {
    requires static org.jspecify;
    requires transitive dev.verbena.core;
    requires dev.verbena.ffi;

    exports dev.verbena.cuda;
    exports dev.verbena.cuda.internal to
            dev.verbena.mlx5;

    provides dev.verbena.spi.GpuProvider with
            dev.verbena.cuda.internal.CudaProvider;
}
