import org.jspecify.annotations.NullMarked;

/// Finds and calls C libraries. Every restricted call in Verbena is made here, so this is the one
/// module to name in `--enable-native-access`.
@NullMarked
@SuppressWarnings("module") // The modules named below are built after this one.
module dev.verbena.ffi {
    requires static org.jspecify;

    exports dev.verbena.ffi to
            dev.verbena.core,
            dev.verbena.cuda,
            dev.verbena.mlx5,
            dev.verbena.nio,
            dev.verbena.ofi,
            dev.verbena.verbs;
    exports dev.verbena.ffi.libc to
            dev.verbena.core,
            dev.verbena.cuda,
            dev.verbena.mlx5,
            dev.verbena.nio,
            dev.verbena.ofi,
            dev.verbena.verbs;
}
