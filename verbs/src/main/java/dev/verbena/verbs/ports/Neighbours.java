package dev.verbena.verbs.ports;

import static dev.verbena.ffi.libc.Errno.EHOSTUNREACH;
import static dev.verbena.ffi.libc.Errno.ENETUNREACH;
import static dev.verbena.ffi.libc.Errno.ETIMEDOUT;

import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.VerbsException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/// Has the kernel find the MAC addresses of RoCE peers, away from the workers. Thread-safe.
///
/// Connecting a queue pair does that too, but blocks for a second if nobody answers. A worker would spend that on
/// each dead port in turn.
public final class Neighbours {
    private record Route(int port, int gidIndex, Gid peer) {}

    private record LookUp(long startedAt, CompletableFuture<Boolean> answers) {}

    /// Less than the kernel keeps an entry for.
    private static final long FRESH_NANOS = 10_000_000_000L;

    private static final int MOST_THREADS = 8;

    private final ProtectionDomain domain;
    private final Map<Route, LookUp> recent = new LinkedHashMap<>();
    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            MOST_THREADS,
            MOST_THREADS,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().daemon().name("verbena-neighbours").factory());

    public Neighbours(ProtectionDomain domain) {
        this.domain = domain;
        threads.allowCoreThreadTimeOut(true);
    }

    /// Returns whether anybody answers for a GID. That is known at once for a peer that did so lately.
    public synchronized CompletableFuture<Boolean> find(int port, int gidIndex, Gid peer) {
        long now = System.nanoTime();
        for (var oldest = recent.values().iterator();
                oldest.hasNext() && now - oldest.next().startedAt > FRESH_NANOS; ) {
            oldest.remove();
        }
        return recent.computeIfAbsent(
                        new Route(port, gidIndex, peer),
                        route -> new LookUp(now, CompletableFuture.supplyAsync(() -> lookUp(route), threads)))
                .answers;
    }

    /// Waits for the look-ups that have begun, since they hold the domain.
    public void close() {
        threads.getQueue().clear();
        threads.close();
    }

    private boolean lookUp(Route route) {
        try {
            domain.openAddressHandle(AddressPath.toGid(route.port, route.gidIndex, route.peer))
                    .close();
            return true;
        } catch (VerbsException e) {
            synchronized (this) {
                recent.remove(route);
            }
            // Any other error is about address handles, and a queue pair may fare better.
            return e.errno() != ETIMEDOUT && e.errno() != EHOSTUNREACH && e.errno() != ENETUNREACH;
        }
    }
}
