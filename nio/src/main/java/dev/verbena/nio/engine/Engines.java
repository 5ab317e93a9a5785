package dev.verbena.nio.engine;

import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.core.upgrade.MovableConnection;
import dev.verbena.core.upgrade.UpgradeLog;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The agent's fabric and its engines, opened when a connection first moves. Thread-safe.
///
/// A selector gets an engine to itself, since a worker is fastest with one thread. Blocking connections share a
/// few.
public final class Engines {
    private static final int MOST_FOR_SELECTORS = 256;
    private static final int MOST_FOR_BLOCKING = 2 * Runtime.getRuntime().availableProcessors();

    /// A kernel would go on delivering for a closed socket, so a peer that is paused gets longer than usual.
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(60);

    private static final List<Engine> FOR_SELECTORS = new ArrayList<>();
    private static final List<Engine> FOR_BLOCKING = new ArrayList<>();

    /// Opening takes long, and so has a lock that no application's thread needs.
    private static final Object OPENING = new Object();

    private static @Nullable Fabric fabric;
    private static @Nullable String failure;

    private Engines() {}

    /// Returns whether the fabric has a secret, without opening it.
    public static boolean hasSecret() {
        return Fabric.builder().settings().stream()
                .anyMatch(setting ->
                        setting.name().startsWith("secret") && !setting.value().isEmpty());
    }

    /// Returns options with the fabric's transports, less the one that the connection is on already.
    public static EndpointOptions.Builder options() {
        return MovableConnection.bridgeOptions(fabric().transports());
    }

    public static Engine take(boolean forSelector) throws IOException {
        Fabric opened = fabric();
        synchronized (Engines.class) {
            List<Engine> pool = forSelector ? FOR_SELECTORS : FOR_BLOCKING;
            Engine best = pool.stream()
                    .min(Comparator.comparingInt(engine -> engine.users))
                    .orElse(null);
            if (best == null
                    || (best.users > 0 && pool.size() < (forSelector ? MOST_FOR_SELECTORS : MOST_FOR_BLOCKING))) {
                best = new Engine(opened, "worker-" + (FOR_SELECTORS.size() + FOR_BLOCKING.size()));
                pool.add(best);
            }
            best.users++;
            return best;
        }
    }

    public static synchronized void release(Engine engine) {
        engine.users--;
    }

    private static Fabric fabric() {
        synchronized (OPENING) {
            if (failure != null) {
                throw new IllegalStateException(failure);
            }
            if (fabric == null) {
                try {
                    fabric = builder().open();
                } catch (IllegalArgumentException e) {
                    failure = UpgradeLog.reason(e);
                    UpgradeLog.warn("every connection stays on TCP: " + UpgradeLog.reason(e));
                    throw e;
                }
            }
            return fabric;
        }
    }

    private static Fabric.Builder builder() {
        Fabric.Builder builder = Fabric.builder();
        boolean given = builder.settings().stream()
                .anyMatch(setting -> setting.name().equals("close.timeout")
                        && !setting.source().equals("default"));
        return given ? builder : builder.closeTimeout(CLOSE_TIMEOUT);
    }
}
