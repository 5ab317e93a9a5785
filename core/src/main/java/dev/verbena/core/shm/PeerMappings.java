package dev.verbena.core.shm;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.ffi.Pages;
import dev.verbena.spi.MemoryAccount;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/// The peers' slabs and tables that a fabric has mapped, each once however many keys and links use it. Thread-safe.
final class PeerMappings {
    /// One mapping, which lasts for as long as a key uses it.
    final class Mapping {
        final MemorySegment segment;

        private final Name name;
        private final Pages pages;
        private int users;

        private Mapping(Name name, Pages pages) {
            this.name = name;
            this.pages = pages;
            segment = pages.segment();
        }

        void release() {
            synchronized (open) {
                if (--users > 0) {
                    return;
                }
                open.remove(name);
            }
            account.addMapped(-segment.byteSize());
            pages.free();
        }
    }

    private record Name(SharedFile.Ticket ticket, String purpose) {}

    private final MemoryAccount account;
    private final Map<Name, Mapping> open = new HashMap<>();

    PeerMappings(MemoryAccount account) {
        this.account = account;
    }

    Mapping map(int process, SharedFile.Ticket ticket, String purpose) throws IOException {
        Name name = new Name(ticket, purpose);
        synchronized (open) {
            Mapping mapping = open.get(name);
            if (mapping == null) {
                mapping = new Mapping(name, SharedFile.map(process, ticket, purpose, true));
                account.addMapped(mapping.segment.byteSize());
                open.put(name, mapping);
            }
            mapping.users++;
            return mapping;
        }
    }
}
