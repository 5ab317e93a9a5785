package dev.verbena.examples.kv;

import dev.verbena.Access;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.Server;
import java.net.InetSocketAddress;
import java.util.Arrays;

/// Tells each client the key to its table, and answers each put with one byte. Gets run none of this code.
public final class KvServer {
    static final byte[] ASK_FOR_KEY = {};
    static final byte STORED = 0;
    static final byte FULL = 1;

    private KvServer() {}

    public static void main(String[] args) throws InterruptedException {
        if (args.length != 3) {
            System.err.println("Usage: KvServer HOST PORT SLOTS");
            System.exit(2);
        }
        try (Fabric fabric = Fabric.open();
                Server server = fabric.listen(new InetSocketAddress(args[0], Integer.parseInt(args[1])))) {
            Region memory = fabric.allocate(Long.parseLong(args[2]) * Entry.SLOT_SIZE);
            Table table = new Table(memory.segment());
            byte[] shareKey = memory.share(Access.READ).key();
            System.out.println("Listening on port " + server.address().getPort());
            server.serve((_, request) -> Arrays.equals(request, ASK_FOR_KEY) ? shareKey : put(table, request));
        }
    }

    private static byte[] put(Table table, byte[] request) {
        Entry entry = Entry.decode(request);
        if (entry == null) {
            throw new IllegalArgumentException("the request is not an entry");
        }
        return new byte[] {table.put(entry) ? STORED : FULL};
    }
}
