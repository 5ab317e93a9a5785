package dev.verbena.ofi.transport;

import dev.verbena.Access;
import dev.verbena.spi.Device;
import dev.verbena.spi.Memory;
import java.util.ArrayList;
import java.util.List;

/// A shared endpoint's device, as far as one link's peer can reach it.
///
/// Where a refused operation would break the connection under the peer's other links, keys stay good until the peer
/// has stopped using them.
final class SharedLinkDevice implements Device {
    private final OfiDevice device;
    private final boolean keepsKeys;

    /// Keys that the engine closed after the link was abandoned.
    private final List<Export> overdue = new ArrayList<>(0);

    private volatile Revocation revocation;
    private volatile boolean exported;
    private boolean deferring;

    SharedLinkDevice(OfiDevice device, boolean keepsKeys) {
        this.device = device;
        this.keepsKeys = keepsKeys;
        revocation = keepsKeys ? Revocation.NONE : device.revocation();
    }

    @Override
    public String name() {
        return device.name();
    }

    @Override
    public Revocation revocation() {
        return revocation;
    }

    @Override
    public boolean pins() {
        return device.pins();
    }

    @Override
    public boolean reachesGpus() {
        return device.reachesGpus();
    }

    @Override
    public Registration register(Memory memory) {
        return device.register(memory);
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        Export export = device.export(memory, offset, length, access);
        exported = true;
        return new Export() {
            @Override
            public byte[] descriptor() {
                return export.descriptor();
            }

            @Override
            public void close() {
                if (defer(export)) {
                    memory.neverReuse();
                } else {
                    export.close();
                }
            }
        };
    }

    boolean hasExported() {
        return exported;
    }

    /// Notes that the link has ended with nothing under way.
    void end(boolean safe) {
        revocation = safe ? device.revocation() : Revocation.NONE;
    }

    /// Notes that the link has ended while operations may be under way, so that the engine retires their memory.
    synchronized void abandon() {
        revocation = Revocation.NONE;
        deferring = keepsKeys;
    }

    synchronized void closeExports() {
        deferring = false;
        overdue.forEach(Export::close);
        overdue.clear();
    }

    private synchronized boolean defer(Export export) {
        return deferring && overdue.add(export);
    }
}
