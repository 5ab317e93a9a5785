import org.jspecify.annotations.NullMarked;

/// ConnectX and BlueField adapters: a typed API for libmlx5, queues that Java drives directly, and the `mlx5`
/// and `gga` transports.
///
/// Start at [dev.verbena.mlx5.Mlx5].
@NullMarked
@SuppressWarnings("module") // The digit is part of the driver's name, and no version.
module dev.verbena.mlx5 {
    requires static org.jspecify;
    requires transitive dev.verbena.core;
    requires transitive dev.verbena.cuda;
    requires transitive dev.verbena.verbs;
    requires dev.verbena.ffi;

    exports dev.verbena.mlx5;

    provides dev.verbena.spi.TransportProvider with
            dev.verbena.mlx5.transport.GgaProvider,
            dev.verbena.mlx5.transport.Mlx5Provider;
}
