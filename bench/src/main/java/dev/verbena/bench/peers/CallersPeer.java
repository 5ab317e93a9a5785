package dev.verbena.bench.peers;

import dev.verbena.Connection;
import dev.verbena.Fabric;
import dev.verbena.Server;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/// Many virtual threads that call an echo over one connection. Each server answers on its own event loop.
final class CallersPeer extends JavaPeer {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final @Nullable Callable<byte[]> call;

    private CallersPeer(@Nullable Callable<byte[]> call) {
        this.call = call;
    }

    static CallersPeer onVerbena(boolean client, String transport, int size) throws IOException, InterruptedException {
        Fabric fabric = Fabric.builder().transports(transport).open();
        if (!client) {
            Server server = fabric.listen(NettyTransport.loopback(0));
            server.start((_, request) -> request, Runnable::run);
            tell(server.address().getPort());
            IN.readLine();
            return new CallersPeer(null);
        }
        Connection connection = fabric.connect(NettyTransport.loopback(Integer.parseInt(IN.readLine())));
        tell("");
        byte[] payload = new byte[size];
        return new CallersPeer(() -> connection.call(payload, TIMEOUT));
    }

    static CallersPeer onGrpc(boolean client, GrpcPeer peer) {
        return new CallersPeer(client ? () -> peer.callAndWait(TIMEOUT) : null);
    }

    @Override
    boolean isPassive() {
        return call == null;
    }

    @Override
    void run(long operations) {
        if (call == null) {
            return;
        }
        List<Future<?>> callers = new ArrayList<>();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            while (callers.size() < Programs.CALLERS) {
                callers.add(threads.submit(() -> {
                    for (long i = 0; i < operations / Programs.CALLERS; i++) {
                        call.call();
                    }
                    return true;
                }));
            }
        }
        // This throws for a caller that failed.
        callers.forEach(Future::resultNow);
    }
}
