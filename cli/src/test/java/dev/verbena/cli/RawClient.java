package dev.verbena.cli;

import dev.verbena.Access;
import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.cli.serve.CopyService;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
/// Sends a server whatever packets a test likes.

record RawClient(Connection connection) implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    static RawClient open(Fabric fabric, Cli.Server server, int service) {
        RawClient client = new RawClient(unwrap(fabric.connectAsync(
                new HostPort.Converter().convert(server.address()).resolve())));
        client.ask(Packet.opening(service));
        return client;
    }

    static RawClient startCopy(Fabric fabric, Cli.Server server) {
        RawClient client = open(fabric, server, Packet.COPY_SERVICE);
        client.ask(new Packet(CopyService.RING)
                .bytes(fabric.allocate(CopyService.RING_SIZE).share(Access.READ).key()));
        return client;
    }

    void ask(Packet request) {
        ask(request.toBytes());
    }

    void ask(byte[] request) {
        unwrap(connection.sendAsync(request, PATIENCE));
        var _ = Packet.okFrom(HostPort.of(connection.remoteAddress()), unwrap(connection.receiveAsync(PATIENCE)));
    }

    @Override
    public void close() {
        connection.close();
    }

    private static <T> T unwrap(CompletableFuture<T> future) {
        try {
            return future.join();
        } catch (CompletionException e) {
            throw (RuntimeException) e.getCause();
        }
    }
}
