package dev.verbena;

import dev.verbena.core.fabric.DefaultFabric;
import dev.verbena.core.fabric.DefaultFabricBuilder;
import dev.verbena.core.fabric.TransportCatalog;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/// This host's transports and the memory registered with them. Thread-safe.
///
/// A shared range is open to every peer of the fabric that has its key. Memory that some peers must
/// not reach belongs in another fabric.
public sealed interface Fabric extends AutoCloseable permits DefaultFabric {
    /// Opens a fabric that chooses transports by itself.
    static Fabric open() {
        return builder().open();
    }

    static Builder builder() {
        return new DefaultFabricBuilder();
    }

    /// Reports on every transport that the jars on hand provide. Loads their native libraries.
    static List<TransportStatus> survey() {
        return TransportCatalog.load().survey();
    }

    /// Returns the transports for connections that name none, the preferred one first.
    List<String> transports();

    /// Connects, for a program that would sooner wait than poll. The fabric starts at most one thread for each
    /// processor, which all of its connections share. If the address was made from a host's name and nobody answers
    /// there, the name's other addresses are tried in turn.
    ///
    /// @throws TransportException if that fails, or the connect timeout passes
    Connection connect(InetSocketAddress address) throws InterruptedException;

    Connection connect(InetSocketAddress address, EndpointOptions options) throws InterruptedException;

    CompletableFuture<Connection> connectAsync(InetSocketAddress address);

    CompletableFuture<Connection> connectAsync(InetSocketAddress address, EndpointOptions options);

    /// Listens for [Connection]s. Port 0 takes a free one.
    ///
    /// @throws TransportException if the address cannot be bound
    Server listen(InetSocketAddress address);

    /// Makes a worker, for a program that does its own polling.
    Worker newWorker();

    /// Allocates at least one byte of zeroed memory, which starts on a page and shares none with any other region.
    ///
    /// @throws TransportException if the system has no room, or the fabric is at its memory limit
    Region allocate(long size);

    /// Allocates a number of buffers.
    ///
    /// @throws TransportException if the system has no room
    BufferPool newPool(int bufferSize, int count);

    /// Makes a read-only region of part of a file, which peers read with no copy by this process.
    ///
    /// If the file shrinks, reads of what was cut off fail. The region is only for sharing: it cannot be the local
    /// side of an operation. It holds a descriptor until it is closed.
    ///
    /// @throws IOException if the file cannot be mapped, or does not have that range
    Region mapFile(Path file, long offset, long length) throws IOException;

    /// Makes a region of memory from `Arena.ofAuto()` or `Arena.global()`, and keeps it alive.
    ///
    /// Read-only memory can be shared for reading, and written from. A file that is mapped read-only is treated as
    /// by [#mapFile].
    ///
    /// @throws IllegalArgumentException for any other memory, which could be freed under a device
    Region register(MemorySegment memory);

    /// Makes a region of any native memory, on the caller's promise that it stays allocated, mapped and
    /// whole until `released` has run. Breaking the promise can crash the JVM.
    ///
    /// `released` runs once the region is closed and nothing can touch it, on whichever thread let go
    /// last. It never runs if a peer might still reach the memory. Wrap a direct `ByteBuffer` with
    /// `MemorySegment.ofBuffer`.
    Region registerKeptAliveByCaller(MemorySegment memory, Runnable released);

    MemoryUsage memory();

    /// Adds up every connection's counters, in a time that grows with the number of open ones.
    Totals totals();

    /// Closes every server, connection and worker, then the shares and regions, and then the devices. Safe to call
    /// twice.
    @Override
    void close();

    /// A fabric's options. Belongs to one thread.
    ///
    /// Each can also be given as a property, such as `-Dverbena.traffic.class=106`, or as a variable, such as
    /// `VERBENA_TRAFFIC_CLASS`. The method wins, and then the property. A bad value throws
    /// `IllegalArgumentException`.
    sealed interface Builder permits DefaultFabricBuilder {
        /// Names the transports to use, in order of preference. No other is used, and the peer's fabric
        /// must allow the same one.
        ///
        /// Names take any letter case, and one string may hold several, separated by commas.
        Builder transports(String... names);

        /// Names the devices for RDMA transports, each with or without a port, such as `mlx5_0:1,mlx5_2`.
        ///
        /// Several ports are used together: large reads and writes are split across them, and connections
        /// spread their messages. By default a connection takes the port of its TCP socket, or else the fastest
        /// and nearest.
        Builder device(String name);

        /// Sets the traffic class, which is the DSCP times 4 plus the ECN bits. On RoCE v2 the default is the
        /// port's own, or else 106. Elsewhere it is 0.
        Builder trafficClass(int value);

        /// Sets the service level, which on RoCE is the VLAN priority. It is 0 by default.
        Builder serviceLevel(int level);

        /// Sets the InfiniBand partition by its key, not its index. The default is the first with full membership.
        Builder partitionKey(int key);

        /// Sets which of a port's GIDs to use. By default RoCE v2 and the socket's own address are preferred.
        Builder gidIndex(int index);

        /// Sets the most that a packet carries, for a switch that passes less than the ports do.
        Builder mtu(int bytes);

        /// Sets how often an adapter sends a packet again before it gives up, 7 by default and at the most.
        Builder retries(int count);

        /// Sets how long an adapter waits before each retry, 1 s by default. It is rounded up to what the adapter
        /// has.
        Builder retryTimeout(Duration timeout);

        /// Sets whether an adapter may store data out of order, which is faster on some processors. It is on by
        /// default, and changes no promise of [Endpoint].
        Builder relaxedOrdering(boolean wanted);

        /// Sets whether an adapter reads behind its writes to make them visible, which is on by default. Without
        /// that, a completed write is visible only to what follows a later message on the same endpoint.
        Builder flushWrites(boolean wanted);

        /// Sets how long connecting may take, 10 s by default. The ports of all adapters together get a tenth
        /// of it to prove a path, and any other transport a third.
        Builder connectTimeout(Duration timeout);

        /// Sets how long an operation may make no progress before its endpoint fails, 30 s by default.
        Builder stallTimeout(Duration timeout);

        /// Sets how long a peer's host may stay silent before it counts as dead, 15 s by default and 2 s
        /// at the least. A peer that merely does not poll is not silent: its kernel answers for it.
        Builder livenessTimeout(Duration timeout);

        /// Sets how long [Endpoint#close] may take to deliver what it accepted, 5 s by default.
        Builder closeTimeout(Duration timeout);

        /// Sets the secret that peers must prove, under the rules of [#secretFile].
        Builder secret(String secret);

        /// Names a file with the secret that peers must prove, in place of the variable `VERBENA_SECRET`.
        ///
        /// A secret is text of at least 16 characters, less any white space around it. It is never sent. Both
        /// ends need the same one, or none.
        Builder secretFile(Path file);

        /// Sets how many endpoints the fabric may have at once, 65,536 by default. Further ones fail at once.
        Builder maxEndpoints(int most);

        /// Sets the size of the largest message that peers may send to this fabric, which they learn when
        /// connecting. It is 64 KiB and 256 bytes by default and at the least.
        Builder maxMessageSize(int bytes);

        /// Sets the most that [MemoryUsage#allocated] may be, with no limit by default. Past it, allocating fails,
        /// and so does a connection that needs more.
        Builder memoryLimit(long bytes);

        /// Sets a setting by its name and its text, such as `traffic.class` and `106`, for a program that has a
        /// configuration of its own.
        Builder set(String name, String value);

        /// Returns every setting as [#open] would have it now.
        List<Setting> settings();

        /// Opens the fabric, and loads the native libraries of its transports.
        ///
        /// @throws IllegalArgumentException if a name is no transport's, a setting has a bad value, or the
        ///     secret is unreadable or short
        /// @throws TransportException if none of the named transports works on this host
        Fabric open();
    }
}
