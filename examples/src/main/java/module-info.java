import org.jspecify.annotations.NullMarked;

/// Small, complete programs, written on exported types alone.
@NullMarked
module dev.verbena.examples {
    requires static org.jspecify;
    requires dev.verbena.core;
    requires dev.verbena.mlx5;
    requires dev.verbena.ofi;
    requires dev.verbena.verbs;
}
