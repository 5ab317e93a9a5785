import org.jspecify.annotations.NullMarked;

/// libibverbs and librdmacm: a typed API, and the `verbs` transport.
///
/// Start at [dev.verbena.verbs.Verbs], or at [dev.verbena.verbs.CmChannel] to connect by IP address.
@NullMarked
@SuppressWarnings("module") // dev.verbena.mlx5 is built after this one.
module dev.verbena.verbs {
    requires static org.jspecify;
    requires dev.verbena.core;
    requires dev.verbena.ffi;

    exports dev.verbena.verbs;
    exports dev.verbena.verbs.binding to
            dev.verbena.mlx5;
    exports dev.verbena.verbs.internal to
            dev.verbena.mlx5;
    exports dev.verbena.verbs.ports to
            dev.verbena.mlx5;
    exports dev.verbena.verbs.transport to
            dev.verbena.mlx5;

    provides dev.verbena.spi.TransportProvider with
            dev.verbena.verbs.transport.VerbsProvider;
}
