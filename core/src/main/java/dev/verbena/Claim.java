package dev.verbena;

import dev.verbena.core.endpoint.DefaultClaim;
import java.lang.foreign.MemorySegment;

/// Room in an endpoint's send buffer, in which one or more messages are written in place.
///
/// ```java
/// try (Claim claim = endpoint.claim(12)) {
///     if (claim != null) {
///         claim.putInt(kind).putLong(id).commit();
///     }
/// }
/// ```
///
/// A message is what was put, which may be less than its capacity. More throws `IndexOutOfBoundsException`, and
/// changes nothing. Numbers are little-endian.
///
/// A claim belongs to the thread that made it, and must end before that thread polls, returns from a handler, or
/// starts anything else on the endpoint. Once it has ended, all but [#close] throw `IllegalStateException`. An
/// endpoint returns the same object each time, so don't keep it.
public sealed interface Claim extends AutoCloseable permits DefaultClaim {
    Claim putByte(byte value);

    Claim putInt(int value);

    Claim putLong(long value);

    Claim put(byte[] source, int offset, int length);

    Claim put(MemorySegment source, long offset, int length);

    /// Ends this message and begins another, which is much cheaper than a claim or a send of its own.
    ///
    /// @return false if the claim cannot grow by that much. The message has ended all the same.
    boolean next(int capacity);

    /// Sends the messages, and ends the claim.
    ///
    /// @throws TransportException if the endpoint was closed meanwhile. Nothing is sent.
    void commit();

    /// Ends the claim, and sends nothing. After [#commit] it does nothing.
    @Override
    void close();
}
