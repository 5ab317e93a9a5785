import org.jspecify.annotations.NullMarked;

/// An agent that moves a program's busy NIO connections from TCP to shared memory or RDMA. It exports nothing.
@NullMarked
module dev.verbena.nio {
    requires static org.jspecify;
    requires dev.verbena.core;
    requires dev.verbena.ffi;
    requires java.instrument;
}
