import org.jspecify.annotations.NullMarked;

/// libfabric 1.17 and later: a typed API, and the `ofi:PROVIDER` transports.
///
/// Start at [dev.verbena.ofi.Libfabric].
@NullMarked
module dev.verbena.ofi {
    requires static org.jspecify;
    requires dev.verbena.core;
    requires dev.verbena.ffi;

    exports dev.verbena.ofi;

    provides dev.verbena.spi.TransportProvider with
            dev.verbena.ofi.transport.OfiProvider;
}
