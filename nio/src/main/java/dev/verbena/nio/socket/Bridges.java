package dev.verbena.nio.socket;

import dev.verbena.EndpointOptions;
import dev.verbena.core.upgrade.Doorkeeper;
import dev.verbena.core.upgrade.Offer;
import dev.verbena.nio.engine.Engine;
import dev.verbena.nio.engine.Engines;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// Makes bridges, and closes those that are left when the JVM exits. Thread-safe.
public final class Bridges {
    private static final long EXIT_NANOS = 60_000_000_000L;

    /// Each with what to do when it has ended.
    private static final Map<Bridge, Runnable> OPEN = new ConcurrentHashMap<>();

    private static volatile boolean exiting;

    private Bridges() {}

    /// Connects a client's bridge to where the server's offer says.
    static void connect(Connection connection, InetSocketAddress from, InetSocketAddress to, byte[] token)
            throws IOException {
        EndpointOptions options = Engines.options().localAddress(from).build();
        String name = connection.toString();
        Placement place = new Placement(connection);
        Bridge bridge = new Bridge(connection, name, place.engine, token, true, failure -> {
            if (failure != null) {
                Doorkeeper.later(() -> connection.stay(failure));
            }
        });
        place.engine.enter();
        try {
            requireRunning();
            place.engine.worker.connect(to, options, bridge);
            OPEN.put(bridge, place::release);
        } catch (RuntimeException e) {
            place.release();
            throw e;
        } finally {
            place.engine.exit();
        }
    }

    /// Listens for the client that has a token, until it has come or the offer's time is up. Returns the address.
    static InetSocketAddress offer(Connection connection, InetAddress host, byte[] token) throws IOException {
        EndpointOptions options = Engines.options().build();
        String name = connection.toString();
        Placement place = new Placement(connection);
        place.engine.enter();
        try {
            requireRunning();
            Function<Consumer<@Nullable String>, Offer.Caller> callers = onOutcome -> {
                Bridge bridge = new Bridge(connection, name, place.engine, token, false, onOutcome);
                OPEN.put(bridge, () -> {
                    if (bridge.equals(connection.bridge)) {
                        place.release();
                    }
                });
                return bridge;
            };
            return new Offer(connection, place.engine.worker, options, callers, place::release).listen(host);
        } catch (RuntimeException e) {
            place.release();
            throw e;
        } finally {
            place.engine.exit();
        }
    }

    /// Delivers what the program wrote and did not close.
    public static void closeAll() {
        exiting = true;
        long deadline = System.nanoTime() + EXIT_NANOS;
        for (Bridge bridge :
                OPEN.keySet().stream().filter(bridge -> bridge.abandon(true)).toList()) {
            bridge.awaitEnd(deadline - System.nanoTime());
        }
    }

    static boolean isExiting() {
        return exiting;
    }

    static void remove(Bridge bridge) {
        Runnable then = OPEN.remove(bridge);
        if (then != null) {
            then.run();
        }
    }

    private static void requireRunning() {
        if (exiting) {
            throw new IllegalStateException("the JVM is exiting");
        }
    }

    /// A connection's engine: its selector's, or else a share of one.
    private static final class Placement {
        final Engine engine;
        private boolean taken;

        Placement(Connection connection) throws IOException {
            Engine selectors = connection.selectorsEngine();
            taken = selectors == null;
            engine = selectors != null ? selectors : Engines.take(false);
        }

        void release() {
            if (taken) {
                taken = false;
                Engines.release(engine);
            }
        }
    }
}
