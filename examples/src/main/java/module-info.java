import org.jspecify.annotations.NullMarked;

/// Small, complete programs, written on exported types alone.
@NullMarked
@SuppressWarnings("requires-automatic") // gRPC has no module descriptors. Its example runs on the class path.
module dev.verbena.examples {
    requires static org.jspecify;
    requires static dev.verbena.netty;
    requires static io.grpc;
    requires static io.grpc.netty;
    requires static io.grpc.stub;
    requires dev.verbena.core;
    requires dev.verbena.mlx5;
    requires dev.verbena.ofi;
    requires dev.verbena.verbs;
}
