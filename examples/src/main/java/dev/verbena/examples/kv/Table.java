package dev.verbena.examples.kv;

import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// The server's hash table, with linear probing. Keys never move or leave, so a reader may stop at a vacant slot.
final class Table {
    private final MemorySegment memory;
    private final @Nullable String[] keyInSlot;

    Table(MemorySegment memory) {
        this.memory = memory;
        keyInSlot = new String[Math.toIntExact(memory.byteSize() / Entry.SLOT_SIZE)];
    }

    /// Returns the slot to try after some misses. `String.hashCode` is specified, so every JVM agrees on it.
    static int slotFor(String key, int misses, int slotCount) {
        return Math.floorMod((long) key.hashCode() + misses, slotCount);
    }

    /// Returns false if the key is new and no slot is vacant.
    synchronized boolean put(Entry entry) {
        for (int misses = 0; misses < keyInSlot.length; misses++) {
            int slot = slotFor(entry.key(), misses, keyInSlot.length);
            if (keyInSlot[slot] == null || entry.key().equals(keyInSlot[slot])) {
                keyInSlot[slot] = entry.key();
                // No lock could hold off a one-sided read. Readers check the checksum instead.
                memory.asSlice((long) slot * Entry.SLOT_SIZE).copyFrom(MemorySegment.ofArray(entry.encode()));
                return true;
            }
        }
        return false;
    }
}
