package dev.verbena.spi;

import java.util.List;

/// A family of transports, found by `ServiceLoader`. Making one must load no native library.
public interface TransportProvider {
    /// Returns how the family's names look, such as `ofi:PROVIDER`.
    String pattern();

    /// Returns whether a lower-case name is of this family, whether or not it works here.
    boolean owns(String name);

    /// Returns the family's place in the automatic order. Lower comes first.
    int rank();

    /// Returns the transports to use when the user names none.
    List<String> automatic();

    List<DefaultTransportStatus> survey();

    /// Opens a transport for a fabric.
    ///
    /// @throws dev.verbena.TransportException if it cannot work on this host, with the reason and the remedy
    Transport open(String name, Settings settings);
}
