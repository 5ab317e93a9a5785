package dev.verbena.core.fabric;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.Worker;
import dev.verbena.core.endpoint.EndpointFactory;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.shm.ShmProvider;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.GpuRange;
import dev.verbena.spi.Settings;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Supplier;

/// The fabric. Its transports close once its last worker and region have gone.
public final class DefaultFabric implements Fabric, GpuRange.Registrar {
    private final Settings settings;
    private final Transports transports;
    private final EndpointFactory endpoints;
    private final ShareTable shares = new ShareTable();

    /// The workers' parent. Regions close only after the last worker, whose handlers and peers still use them.
    private final Lifetime lifetime;

    private final Lifetime regions;
    private final boolean hasShm;

    DefaultFabric(Settings settings, TransportCatalog catalog, List<String> names, EndpointLimit admission) {
        this.settings = settings;

        transports = new Transports(catalog, names, settings, shares);
        endpoints = new EndpointFactory(transports, admission);
        hasShm = transports.usual.names().contains(ShmProvider.NAME);
        regions = new Lifetime("fabric", transports::close);
        lifetime = new Lifetime("fabric", regions::close);
    }

    @Override
    public List<String> transports() {
        return transports.usual.names();
    }

    @Override
    public Worker newWorker() {
        return lifetime.holding(() -> DefaultWorker.open(this, lifetime, settings, shares, endpoints));
    }

    @Override
    public Region allocate(long size) {
        return adopt(() -> hasShm ? LocalRegion.allocateShareable(shares, size) : LocalRegion.allocate(shares, size));
    }

    @Override
    public Region register(MemorySegment memory) {
        Pages.requireUnclosable(memory, "registerKeptAliveByCaller");
        return adopt(() -> LocalRegion.wrap(shares, memory, () -> {}));
    }

    @Override
    public Region registerKeptAliveByCaller(MemorySegment memory, Runnable released) {
        requireNonNull(released, "released");
        Pages.requireWritableNative(memory);
        if (!memory.isAccessibleBy(Thread.ofVirtual().unstarted(() -> {}))) {
            throw new IllegalArgumentException("a region is used by many threads; allocate it from a shared arena");
        }
        return adopt(() -> LocalRegion.wrap(shares, memory, released));
    }

    @Override
    public Region register(GpuRange range, Lifetime owner) {
        return owner.holding(() -> {
            LocalRegion region = adopt(() -> LocalRegion.wrap(shares, range));
            region.lifetime().dependOn(owner, region::close);
            return region;
        });
    }

    @Override
    public void close() {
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
