package dev.verbena.nio.socket;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// Finds an object by a descriptor's number, with no lock. Whoever has a descriptor has seen its entry being made.
final class DescriptorTable<T> {
    private volatile @Nullable Object[] entries = new Object[256];

    @SuppressWarnings("unchecked")
    @Nullable
    T get(int number) {
        @Nullable Object[] all = entries;
        return number >= 0 && number < all.length ? (T) all[number] : null;
    }

    synchronized void put(int number, @Nullable T entry) {
        @Nullable Object[] all = number < entries.length ? entries : Arrays.copyOf(entries, 2 * number);
        all[number] = entry;
        entries = all;
    }

    synchronized void remove(int number, T entry) {
        if (entry.equals(get(number))) {
            put(number, null);
        }
    }
}
