import org.jspecify.annotations.NullMarked;

/// A Netty transport over whichever of Verbena's transports both ends reach.
///
/// Start at [dev.verbena.netty.VerbenaIoHandler].
@NullMarked
module dev.verbena.netty {
    requires static org.jspecify;
    requires transitive dev.verbena.core;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;

    exports dev.verbena.netty;
}
