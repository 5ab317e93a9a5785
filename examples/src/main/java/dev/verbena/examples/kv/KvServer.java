package dev.verbena.examples.kv;

import dev.verbena.Access;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.Worker;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;

/// Greets each client with the key to its table, and answers each put with one byte. Gets run none of this code.
public final class KvServer implements EndpointHandler {
    static final byte STORED = 0;
    static final byte FULL = 1;

    private final Table table;
    private final byte[] shareKey;

    private KvServer(Region memory) {
        table = new Table(memory.segment());
        shareKey = memory.share(Access.READ).key();
    }

    public static void main(String[] args) {
        if (args.length != 3) {
            System.err.println("Usage: KvServer HOST PORT SLOTS");
            System.exit(2);
        }
        try (Fabric fabric = Fabric.open()) {
            KvServer server = new KvServer(fabric.allocate(Long.parseLong(args[2]) * Entry.SLOT_SIZE));
            Worker worker = fabric.newWorker();
            Listener listener = worker.listen(
                    new InetSocketAddress(args[0], Integer.parseInt(args[1])),
                    request -> worker.accept(request, server));
            System.out.println("Listening on port " + listener.address().getPort());
            while (worker.isOpen()) {
                worker.await(Duration.ofMinutes(1));
            }
        }
    }

    @Override
    public void onConnected(Endpoint client) {
        answer(client, shareKey);
    }

    @Override
    public void onMessage(Endpoint client, Message put) {
        Entry entry = Entry.decode(put.toByteArray());
        if (entry == null) {
            // Throwing from a handler fails this client alone.
            throw new IllegalArgumentException(client.remoteAddress() + " sent a message that is not an entry");
        }
        answer(client, new byte[] {table.put(entry) ? STORED : FULL});
    }

    private static void answer(Endpoint client, byte[] message) {
        // Clients wait for each answer, so one with no room is either leaving or broken.
        if (!client.send(MemorySegment.ofArray(message))) {
            client.abort();
        }
    }
}
