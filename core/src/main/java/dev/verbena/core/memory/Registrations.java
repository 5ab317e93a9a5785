package dev.verbena.core.memory;

import dev.verbena.spi.Device;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryAccount;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One piece of memory's registrations for local use, each made when a device first needs it. Thread-safe.
final class Registrations {
    private record Entry(Device device, Device.Registration registration) {}

    private static final Entry[] NONE = {};

    private final Memory memory;
    private final MemoryAccount account;

    /// Replaced, never changed, so that the data path reads it without a lock.
    private volatile Entry[] entries = NONE;

    Registrations(Memory memory, MemoryAccount account) {
        this.memory = memory;
        this.account = account;
    }

    boolean isEmpty() {
        return entries.length == 0;
    }

    Device.Registration with(Device device) {
        Device.Registration known = find(device);
        return known != null ? known : register(device);
    }

    synchronized void close() {
        for (Entry entry : entries) {
            entry.registration().close();
        }
        replace(NONE);
    }

    @SuppressWarnings("ReferenceEquality")
    private Device.@Nullable Registration find(Device device) {
        for (Entry entry : entries) {
            if (entry.device() == device) {
                return entry.registration();
            }
        }
        return null;
    }

    private synchronized Device.Registration register(Device device) {
        Device.Registration registration = find(device);
        if (registration == null) {
            registration = device.register(memory);
            // Some devices last only as long as one link, so the closed ones must not pile up.
            Stream<Entry> open =
                    Stream.of(entries).filter(entry -> entry.registration().isOpen());
            replace(Stream.concat(open, Stream.of(new Entry(device, registration)))
                    .toArray(Entry[]::new));
        }
        return registration;
    }

    private void replace(Entry[] next) {
        account.addPinned((pinsOf(next) - pinsOf(entries)) * memory.size());
        entries = next;
    }

    private static int pinsOf(Entry[] entries) {
        int count = 0;
        for (Entry entry : entries) {
            count += entry.device().pins() ? 1 : 0;
        }
        return count;
    }
}
