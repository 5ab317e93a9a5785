package dev.verbena.examples.kv;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Puts by message, and gets by reading the server's memory. Belongs to one thread.
///
/// Connecting, putting and getting throw [TransportException] if the server is dead or does not answer.
final class KvClient implements AutoCloseable {
    /// Enough to outlast a server that the scheduler stopped halfway through a write.
    private static final int MAX_TORN_READS = 1_000_000;

    private static final Duration PATIENCE = Duration.ofSeconds(15);

    private final Connection server;
    private final RemoteRegion table;
    private final Region slotBuffer;

    KvClient(Fabric fabric, InetSocketAddress address) throws InterruptedException {
        server = fabric.connect(address);
        try {
            table = server.remote(server.call(KvServer.ASK_FOR_KEY, PATIENCE));
            slotBuffer = fabric.allocate(Entry.SLOT_SIZE);
        } catch (TransportException | InterruptedException e) {
            server.close();
            throw e;
        }
    }

    public static void main(String[] args) throws InterruptedException {
        if (args.length != 3 && args.length != 4) {
            System.err.println("Usage: KvClient HOST PORT KEY [VALUE]");
            System.exit(2);
        }
        try (Fabric fabric = Fabric.open();
                KvClient client = new KvClient(fabric, new InetSocketAddress(args[0], Integer.parseInt(args[1])))) {
            if (args.length == 4) {
                client.put(args[2], args[3]);
            } else {
                System.out.println(Objects.requireNonNullElse(client.get(args[2]), "(absent)"));
            }
        } catch (TransportException | IllegalArgumentException | IllegalStateException e) {
            System.err.println(e.getMessage());
            System.exit(1);
        }
    }

    /// Returns once every client's get would find the value.
    ///
    /// @throws IllegalArgumentException if the key and value do not fit in a slot
    /// @throws IllegalStateException if the key is new and the table is full
    void put(String key, String value) throws InterruptedException {
        if (server.call(new Entry(key, value).encode(), PATIENCE)[0] == KvServer.FULL) {
            throw new IllegalStateException("the table is full: other keys hold all " + slotCount() + " slots");
        }
    }

    /// Returns the key's value, or null if it has none.
    @Nullable
    String get(String key) throws InterruptedException {
        for (int misses = 0; misses < slotCount(); misses++) {
            Entry entry = readSlot(Table.slotFor(key, misses, slotCount()));
            if (entry == null) {
                return null;
            }
            if (entry.key().equals(key)) {
                return entry.value();
            }
        }
        return null;
    }

    /// Reads a slot until no put tears it. Returns null if it is vacant.
    private @Nullable Entry readSlot(int slot) throws InterruptedException {
        for (int tornReads = 0; tornReads < MAX_TORN_READS; tornReads++) {
            server.read(slotBuffer, 0, table, (long) slot * Entry.SLOT_SIZE, Entry.SLOT_SIZE, PATIENCE);
            byte[] bytes = slotBuffer.segment().toArray(JAVA_BYTE);
            Entry entry = Entry.decode(bytes);
            if (entry != null || Entry.isVacant(bytes)) {
                return entry;
            }
        }
        throw new IllegalStateException("slot " + slot + " stays torn: the server has stalled while writing it");
    }

    private int slotCount() {
        return Math.toIntExact(table.size() / Entry.SLOT_SIZE);
    }

    @Override
    public void close() {

        server.close();
        slotBuffer.close();
    }
}
