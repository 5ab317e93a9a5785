package dev.verbena.core.memory;

import dev.verbena.Access;
import dev.verbena.Share;
import dev.verbena.TransportException;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Undo;
import dev.verbena.spi.Device;
import dev.verbena.spi.GpuRange;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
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
    private final List<Exported> exports = new ArrayList<>(2);
    private final Set<Lease> leases = new HashSet<>(0);
    private final @Nullable GpuShare gpu;
    private boolean outOfControl;

    /// The range on one device.
    private final class Exported {
        final Device device;
        final Device.Export export;

        /// A copy of the export's descriptor, which the export cannot give once it is closed.
        final byte[] descriptor;

        /// What the device has in place of a file's pages, if it cannot be given those.
        @Nullable
        LocalRegion copy;

        private boolean closed;

        Exported(Device device) {
            this.device = device;
            // A provider that copies in software would crash on a file that had shrunk.
            export = region.mayShrink() && device.revocation() != Device.Revocation.IMMEDIATE
                    ? exportCopy()
                    : exportPages();
            descriptor = export.descriptor();
            table.account.addPinned(device.pins() ? length : 0);
        }

        /// Before Linux 6.2, an adapter cannot pin a file that is mapped read-only.
        private Device.Export exportPages() {
            try {
                return device.export(region, offset, length, access);
            } catch (TransportException refused) {
                if (!region.mayShrink()) {
                    throw refused;
                }
                return exportCopy();
            }
        }

        private Device.Export exportCopy() {
            try (Undo undo = new Undo()) {
                LocalRegion made = LocalRegion.allocatePrivate(table, length);
                undo.add(made::close);
                if (!region.tryCopy(offset, made.segment(), 0, length)) {
                    throw new TransportException(TransportException.Kind.ACCESS, Verdict.FILE_SHRANK_TEXT);
                }
                Device.Export ofCopy = device.export(made, 0, length, access);
                var _ = undo.keep();
                copy = made;
                return ofCopy;
            }
        }

        /// Frees the copy, once no operation on the closed export can still be under way.
        void release() {
            if (copy != null) {
                copy.close();
            }
        }

        void close() {
            if (!closed) {
                export.close();
                closed = true;
                table.account.addPinned(device.pins() ? -length : 0);
            }
        }
    }

    /// One peer's hold on the range, through a device that is not in the key.
    public final class Lease {
        private final Exported exported;
        private final Runnable recall;

        private Lease(Device device, Runnable recall) {
            this.recall = recall;
            exported = new Exported(device);
        }

        public byte[] descriptor() {
            return exported.descriptor;
        }

        /// Ends the lease. Call it once.
        ///
        /// @param confirmed whether the peer said that it has finished
        public void end(boolean confirmed) {
            synchronized (LocalShare.this) {
                leases.remove(this);
                exported.close();
                if (!confirmed && exported.device.revocation() == Device.Revocation.NONE) {
                    Objects.requireNonNullElse(exported.copy, region).neverReuse();
                    outOfControl |= exported.copy == null;
                }
            }
            exported.release();
            lifetime.release();
        }
    }

    private LocalShare(ShareTable table, LocalRegion region, long offset, long length, Access access) {
        this.table = table;
        this.region = region;
        this.offset = offset;
        this.length = length;
        this.access = access;
        GpuRange range = region.gpu();
        gpu = range == null ? null : new GpuShare(range, offset, length, access);
    }

    static LocalShare open(
            ShareTable table,
            LocalRegion region,
            long offset,
            long length,
            Access access,
            Consumer<Share> whenRegionCloses) {
        LocalShare share = new LocalShare(table, region, offset, length, access);
        try {
            table.devices().forEach(share::exportOn);
        } catch (RuntimeException e) {
            share.close();
            throw e;
        }
        table.add(share.secret, share);
        share.lifetime.dependOn(region.lifetime(), () -> whenRegionCloses.accept(share));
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
        exports.forEach(exported -> descriptors.put(table.numberOf(exported.device), exported.descriptor));
        boolean aligned = (region.address() + offset) % Long.BYTES == 0;
        return new Key(table.fabricId(), secret, length, access, aligned, descriptors).encode();
    }

    /// Returns null for the host's memory.
    public @Nullable GpuShare gpu() {
        return gpu;
    }

    /// Returns why a device need not be asked to export it, or null.
    public @Nullable String obstacleFor(Device device) {
        return gpu == null ? null : GpuReach.obstacle(gpu.range, device);
    }

    /// Exports the range to one peer.
    ///
    /// @param recall tells the peer to give the lease back. It runs on the closing thread, and must not block.
    /// @return null if the share is closed
    public synchronized @Nullable Lease lease(Device device, Runnable recall) {
        if (!lifetime.isOpen()) {
            return null;
        }

        Lease lease = new Lease(device, recall);
        lifetime.retain();
        leases.add(lease);
        return lease;
    }

    @Override
    public synchronized boolean isRevoked() {
        return !lifetime.isOpen()
                && !outOfControl
                && exports.stream().noneMatch(exported -> exported.export.isInUse())
                && leases.stream()
                        .allMatch(lease -> lease.exported.device.revocation() == Device.Revocation.IMMEDIATE
                                && !lease.exported.export.isInUse());
    }

    @Override
    public synchronized void close() {
        if (!lifetime.isOpen()) {
            return;
        }
        table.remove(secret);
        if (gpu != null) {
            gpu.close();
        }
        exports.forEach(Exported::close);
        exports.forEach(Exported::release);
        for (Lease lease : leases) {
            // A device that cannot refuse a stale key hangs on one, or reports a read that moved nothing.
            if (lease.exported.device.revocation() != Device.Revocation.NONE) {
                lease.exported.close();
            }
            lease.recall.run();
        }
        lifetime.close();
    }

    /// A GPU's range that a device refuses is left out of the key. Its peers then ask for a lease, and are staged.
    private void exportOn(Device device) {
        try {
            if (obstacleFor(device) == null) {
                exports.add(new Exported(device));
            }
        } catch (TransportException refused) {
            if (gpu == null) {
                throw refused;
            }
        }
    }
}
