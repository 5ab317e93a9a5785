package dev.verbena.core.memory;

import dev.verbena.Access;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.ffi.Lifetime;
import dev.verbena.spi.Device;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/// A shared range. It keeps its region's memory until every lease has come back.
public final class LocalShare implements Share {
    private final ShareTable table;
    private final LocalRegion region;
    private final long offset;
    private final long length;
    private final Access access;
    private final long secret = Secrets.next();
    private final Lifetime lifetime = new Lifetime("share", () -> {});
    private final Map<Integer, Device.Export> exports = new HashMap<>();
    private final Set<Lease> leases = new HashSet<>();

    /// One peer's hold on the range, through a device that is not in the key.
    public final class Lease {
        private final Device.Revocation revocation;
        private final Device.Export export;
        private final Runnable recall;

        private Lease(Device device, Runnable recall) {
            this.revocation = device.revocation();
            this.export = device.export(region, offset, length, access);
            this.recall = recall;
        }

        public byte[] descriptor() {
            return export.descriptor();
        }

        /// Ends the lease. Call it once.
        ///
        /// @param confirmed whether the peer said that it has finished
        public void end(boolean confirmed) {
            synchronized (LocalShare.this) {
                leases.remove(this);
                export.close();
            }
            if (!confirmed && revocation == Device.Revocation.NONE) {
                region.neverReuse();
            }
            lifetime.release();
        }
    }

    private LocalShare(ShareTable table, LocalRegion region, long offset, long length, Access access) {
        this.table = table;
        this.region = region;
        this.offset = offset;
        this.length = length;
        this.access = access;
    }

    static LocalShare open(ShareTable table, LocalRegion region, long offset, long length, Access access) {
        LocalShare share = new LocalShare(table, region, offset, length, access);
        List<Device> devices = table.devices();
        try {
            for (int number = 0; number < devices.size(); number++) {
                if (region.suits(devices.get(number))) {
                    share.exports.put(number, devices.get(number).export(region, offset, length, access));
                }
            }
        } catch (RuntimeException e) {
            share.close();
            throw e;
        }
        table.add(share.secret, share);
        share.lifetime.dependOn(region.lifetime(), share::close);
        return share;
    }

    public long size() {
        return length;
    }

    public Access access() {
        return access;
    }

    @Override
    public synchronized byte[] key() {
        lifetime.requireOpen();
        Map<Integer, byte[]> descriptors = new TreeMap<>();
        exports.forEach((number, export) -> descriptors.put(number, export.descriptor()));
        boolean aligned = (region.address() + offset) % Long.BYTES == 0;
        return new Key(table.fabricId(), secret, length, access, aligned, descriptors).encode();
    }

    /// Exports the range to one peer.
    ///
    /// @param recall tells the peer to give the lease back. It runs on the closing thread, and must not block.
    /// @return null if the share is closed
    public synchronized @Nullable Lease lease(Device device, Runnable recall) {
        if (!lifetime.isOpen()) {
            return null;
        }
        if (!region.suits(device)) {
            throw new TransportException(
                    TransportException.Kind.ACCESS, "the memory is a GPU's, which only verbs, mlx5 and gga can reach");
        }
        Lease lease = new Lease(device, recall);
        lifetime.retain();
        leases.add(lease);
        return lease;
    }

    @Override
    public synchronized void close() {
        if (!lifetime.isOpen()) {
            return;
        }
        table.remove(secret);
        exports.values().forEach(Device.Export::close);
        for (Lease lease : leases) {
            // A device that cannot refuse a stale key hangs on one, or reports a read that moved nothing.
            if (lease.revocation != Device.Revocation.NONE) {
                lease.export.close();
            }
            lease.recall.run();
        }
        lifetime.close();
    }
}
