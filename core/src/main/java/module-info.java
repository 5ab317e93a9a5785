import org.jspecify.annotations.NullMarked;

/// One API for messages and remote memory, over whichever transport both ends reach.
///
/// Start at [dev.verbena.Fabric].
@NullMarked
@SuppressWarnings("module") // The modules named below are built after this one.
module dev.verbena.core {
    requires static org.jspecify;
    requires dev.verbena.ffi;
    requires java.management;
    requires jdk.jfr;
    requires jdk.net;

    exports dev.verbena;
    exports dev.verbena.core.socket to
            dev.verbena.netty,
            dev.verbena.nio;
    exports dev.verbena.core.upgrade to
            dev.verbena.netty,
            dev.verbena.nio;
    exports dev.verbena.core.worker to
            dev.verbena.nio;
    exports dev.verbena.spi to
            dev.verbena.cuda,
            dev.verbena.mlx5,
            dev.verbena.ofi,
            dev.verbena.verbs;
    exports dev.verbena.spi.support to
            dev.verbena.mlx5,
            dev.verbena.ofi,
            dev.verbena.verbs;

    uses dev.verbena.spi.GpuProvider;
    uses dev.verbena.spi.TransportProvider;
}
