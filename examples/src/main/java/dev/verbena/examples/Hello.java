package dev.verbena.examples;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Region;
import dev.verbena.Server;
import java.net.InetSocketAddress;
import java.time.Duration;

/// The README's first program. A server shares some memory and sends the key, and a client reads it.
public final class Hello {
    private Hello() {}

    public static void main(String[] args) throws InterruptedException {
        Duration timeout = Duration.ofSeconds(5);
        try (Fabric fabric = Fabric.open();
                Server server = fabric.listen(new InetSocketAddress("localhost", 0));
                Connection client = fabric.connect(server.address())) {
            // The server answers any request with the key to its memory.
            Region greeting = fabric.allocate(64);
            greeting.segment().setString(0, "Hello from remote memory");
            byte[] key = greeting.share(Access.READ).key();
            server.start((_, _) -> key);

            // The client, usually another process, reads that memory with no handler running at the server.
            Region copy = fabric.allocate(64);
            client.read(copy, 0, client.remote(client.call(new byte[0], timeout)), 0, 64, timeout);
            System.out.println(copy.segment().getString(0));
        }
    }
}
