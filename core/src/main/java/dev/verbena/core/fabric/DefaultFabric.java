package dev.verbena.core.fabric;

import static java.util.Objects.requireNonNull;

import dev.verbena.BufferPool;
import dev.verbena.Connection;
import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.MemoryUsage;
import dev.verbena.Region;
import dev.verbena.Server;
import dev.verbena.Totals;
import dev.verbena.Worker;
import dev.verbena.core.blocking.Connect;
import dev.verbena.core.blocking.DefaultServer;
import dev.verbena.core.blocking.Loops;
import dev.verbena.core.diagnostics.FabricTotals;
import dev.verbena.core.diagnostics.Monitor;
import dev.verbena.core.diagnostics.Reports;
import dev.verbena.core.endpoint.DefaultEndpointOptions;
import dev.verbena.core.endpoint.EndpointFactory;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.memory.Allocator;
import dev.verbena.core.memory.DefaultBufferPool;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.MappedFile;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.shm.ShmProvider;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Settings;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/// The fabric. Its transports close once its last worker and region have gone.
public final class DefaultFabric implements Fabric, GpuRange.Registrar {
    private final Settings settings;
    private final Transports transports;
    private final EndpointFactory endpoints;
    private final ShareTable shares;

    /// The workers' parent. Regions close only after the last worker, whose handlers and peers still use them.
    private final Lifetime lifetime;

    private final Lifetime regions;
    private final Allocator allocator;
    private final FabricTotals totals = new FabricTotals(this::memory);
    private final Loops loops = new Loops(this::newWorker);

    DefaultFabric(Settings settings, TransportCatalog catalog, List<String> names, EndpointLimit admission) {
        this.settings = settings;

        shares = new ShareTable(settings.memory());
        transports = new Transports(catalog, names, settings, shares);
        endpoints = new EndpointFactory(transports, admission);
        allocator = new Allocator(transports.usual.names().contains(ShmProvider.NAME), settings.memory());
        regions = new Lifetime("fabric", () -> {
            allocator.close();
            transports.close();
        });
        lifetime = new Lifetime("fabric", regions::close);
        Monitor.add(totals);
    }

    @Override
    public List<String> transports() {
        return transports.usual.names();
    }

    @Override
    public Connection connect(InetSocketAddress address) throws InterruptedException {
        return connect(address, DefaultEndpointOptions.NONE);
    }

    @Override
    public Connection connect(InetSocketAddress address, EndpointOptions options) throws InterruptedException {
        return new Connect(loops.leastUsed(), address, options).await();
    }

    @Override
    public CompletableFuture<Connection> connectAsync(InetSocketAddress address) {
        return connectAsync(address, DefaultEndpointOptions.NONE);
    }

    @Override
    public CompletableFuture<Connection> connectAsync(InetSocketAddress address, EndpointOptions options) {
        return new Connect(loops.leastUsed(), address, options).future();
    }

    @Override
    public Server listen(InetSocketAddress address) {
        return DefaultServer.open(loops, address);
    }

    @Override
    public Worker newWorker() {
        return lifetime.holding(
                () -> DefaultWorker.open(this, lifetime, settings, shares, new Reports(totals), endpoints));
    }

    @Override
    public Region allocate(long size) {
        return adopt(() -> LocalRegion.allocate(shares, allocator, size));
    }

    @Override
    public BufferPool newPool(int bufferSize, int count) {
        return new DefaultBufferPool(bufferSize, count, size -> (LocalRegion) allocate(size));
    }

    @Override
    public Region mapFile(Path file, long offset, long length) throws IOException {
        regions.retain();
        try {
            LocalRegion region = LocalRegion.wrap(shares, MappedFile.open(file, offset, length));
            region.lifetime().dependOn(regions, region::close);
            return region;
        } finally {
            regions.release();
        }
    }

    @Override
    public Totals totals() {
        return totals.snapshot();
    }

    @Override
    public MemoryUsage memory() {
        return settings.memory().snapshot();
    }

    @Override
    public Region register(MemorySegment memory) {
        Pages.requireNative(memory);
        if (!memory.isMapped() || !memory.isReadOnly() || !Pages.isUnclosable(memory)) {
            Pages.requireUnclosable(memory, "registerKeptAliveByCaller");
        }
        return adopt(() -> LocalRegion.wrap(shares, memory, memory.isMapped(), () -> {}));
    }

    @Override
    public Region registerKeptAliveByCaller(MemorySegment memory, Runnable released) {
        requireNonNull(released, "released");
        Pages.requireNative(memory);
        if (!memory.isAccessibleBy(Thread.ofVirtual().unstarted(() -> {}))) {
            throw new IllegalArgumentException("a region is used by many threads; allocate it from a shared arena");
        }
        return adopt(() -> LocalRegion.wrap(shares, memory, false, released));
    }

    @Override
    public Region register(GpuRange range, Lifetime owner) {
        return owner.holding(() -> {
            LocalRegion region = adopt(() -> LocalRegion.wrap(shares, range, owner));
            region.lifetime().dependOn(owner, region::close);
            return region;
        });
    }

    @Override
    public void close() {
        Monitor.remove(totals);
        loops.close();
        lifetime.close();
    }

    private LocalRegion adopt(Supplier<LocalRegion> maker) {
        return regions.holding(() -> {
            LocalRegion region = maker.get();
            region.lifetime().dependOn(regions, region::close);
            return region;
        });
    }
}
