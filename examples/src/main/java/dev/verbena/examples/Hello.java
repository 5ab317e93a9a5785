package dev.verbena.examples;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.Worker;
import java.net.InetSocketAddress;
import java.time.Duration;

/// The README's first program. A server shares some memory and sends the key, and a client reads it.
public final class Hello {
    private Hello() {}

    public static void main(String[] args) {
        try (Fabric fabric = Fabric.open()) {
            Worker worker = fabric.newWorker();

            // The server answers any message with the key to its memory.
            Region greeting = fabric.allocate(64);
            greeting.segment().setString(0, "Hello from remote memory");
            byte[] key = greeting.share(Access.READ).key();
            Listener listener = worker.listen(
                    new InetSocketAddress("localhost", 0),
                    request -> worker.accept(request, (client, _) -> client.send(key)));

            // The client, usually another process, reads that memory with no handler running at the server.
            Region copy = fabric.allocate(64);
            worker.connect(listener.address(), new EndpointHandler() {
                @Override
                public void onConnected(Endpoint server) {
                    server.send(new byte[0]);
                }

                @Override
                public void onMessage(Endpoint server, Message message) {
                    server.read(copy, 0, server.remote(message.toByteArray()), 0, copy.size(), 0);
                }

                @Override
                public void onCompletion(Endpoint server, Completion read) {
                    System.out.println(read.failure() == null ? copy.segment().getString(0) : read.failure());
                    worker.close();
                }
            });
            while (worker.isOpen()) {
                worker.await(Duration.ofSeconds(1));
            }
        }
    }
}
