package dev.verbena.core.upgrade;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.socket.Poller;
import dev.verbena.ffi.NativeAccess;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The thread that keeps this JVM's doors and knocks on others'. The application's threads only leave tasks for it.
public final class Doorkeeper {
    private static final Duration REVIEW_PERIOD = Duration.ofSeconds(1);
    private static final long MILLISECOND = 1_000_000;

    private static final Queue<Consumer<Doorkeeper>> TASKS = new ConcurrentLinkedQueue<>();
    private static final Map<Object, InetSocketAddress> LISTENERS = new ConcurrentHashMap<>();
    private static final AtomicBoolean STARTED = new AtomicBoolean();
    private static volatile @Nullable Doorkeeper running;
    private static volatile boolean failed;

    private final Poller poller = Poller.open();
    private final Map<InetSocketAddress, Door> doors = new HashMap<>();
    private final Set<Exchange> exchanges = new LinkedHashSet<>();
    private final PriorityQueue<Timer> timers = new PriorityQueue<>((one, other) -> Long.signum(one.due - other.due));
    private boolean warnedOfSecret;
    private boolean reviewDue;

    private record Timer(long due, Runnable task) {}

    private Doorkeeper() throws IOException {}

    /// Opens a door for a listener, until [#listenerClosing].
    ///
    /// @param hasSecret whether clients must prove one, without which no other host is answered
    public static void listening(Object listener, InetSocketAddress address, BooleanSupplier hasSecret) {
        if (!UpgradeSettings.current().excludedPorts().get(address.getPort())) {
            LISTENERS.put(listener, address);
            post(keeper -> keeper.onListening(address, hasSecret));
        }
    }

    public static void listenerClosing(Object listener) {
        InetSocketAddress address = LISTENERS.remove(listener);
        if (address != null) {
            post(keeper -> {
                Door door = keeper.doors.get(address);
                if (door != null) {
                    door.listeners--;
                    keeper.review();
                }
            });
        }
    }

    /// Frees a UDP port that the application is about to bind.
    public static void giveUpUdpPort(int port) {
        if (port == 0 || !STARTED.get()) {
            return;
        }
        CompletableFuture<Boolean> done = new CompletableFuture<>();
        post(current -> {
            current.doors.values().stream()
                    .filter(door -> door.address.getPort() == port)
                    .forEach(Door::closeUdp);
            done.complete(true);
        });
        if (!failed) {
            done.completeOnTimeout(false, 10, TimeUnit.SECONDS).join();
        }
    }

    static void knock(MovableConnection connection) {
        post(keeper -> new Knock(keeper, connection).start());
    }

    /// Runs a task that must not run under a worker's lock.
    public static void later(Runnable task) {
        post(_ -> task.run());
    }

    /// Safe from any thread.
    void wake() {
        poller.wake();
    }

    void watch(int descriptor) throws IOException {
        poller.watch(descriptor);
    }

    void add(Exchange exchange, int descriptor, Duration patience) throws IOException {
        watch(descriptor);
        exchanges.add(exchange);
        schedule(() -> end(exchange, null), patience);
    }

    void schedule(Runnable task, Duration delay) {
        timers.add(new Timer(System.nanoTime() + delay.toNanos(), task));
    }

    void reviewSoon() {
        if (!reviewDue) {
            reviewDue = true;
            schedule(
                    () -> {
                        reviewDue = false;
                        review();
                    },
                    REVIEW_PERIOD);
        }
    }

    private static void post(Consumer<Doorkeeper> task) {
        if (failed || NativeAccess.obstacle() != null) {
            return;
        }
        TASKS.add(task);
        Doorkeeper keeper = running;
        if (keeper != null) {
            keeper.poller.wake();
        } else if (STARTED.compareAndSet(false, true)) {
            try {
                UpgradeThreads.create("doorkeeper", Doorkeeper::run).start();
            } catch (OutOfMemoryError noThread) {
                fail(noThread);
            }
        }
    }

    private static void run() {
        Doorkeeper keeper;
        try {
            keeper = new Doorkeeper();
        } catch (IOException | RuntimeException | Error e) {
            fail(e);
            return;
        }
        running = keeper;
        while (true) {
            try {
                keeper.step();
            } catch (IOException | RuntimeException | Error thrown) {
                UpgradeLog.note(() -> "the doorkeeper failed, and goes on: " + thrown);
                LockSupport.parkNanos(10 * MILLISECOND);
            }
        }
    }

    private static void fail(Throwable cause) {
        failed = true;
        TASKS.clear();
        UpgradeLog.warn("every connection stays on TCP: " + Failures.reason(cause));
    }

    private void step() throws IOException {
        var _ = Thread.interrupted();
        for (Consumer<Doorkeeper> task = TASKS.poll(); task != null; task = TASKS.poll()) {
            task.accept(this);
        }
        doors.values().forEach(Door::serve);
        for (Exchange exchange : List.copyOf(exchanges)) {
            try {
                if (exchange.advance()) {
                    end(exchange, null);
                }
            } catch (IOException e) {
                end(exchange, Failures.reason(e));
            }
        }
        while (!timers.isEmpty() && timers.element().due - System.nanoTime() <= 0) {
            timers.remove().task.run();
        }
        poller.poll(
                timers.isEmpty()
                        ? -1
                        : (int) Math.max(0, Math.ceilDiv(timers.element().due - System.nanoTime(), MILLISECOND)));
    }

    private void end(Exchange exchange, @Nullable String failure) {
        if (exchanges.remove(exchange)) {
            exchange.end(failure);
        }
    }

    private void onListening(InetSocketAddress address, BooleanSupplier hasSecret) {
        boolean wanted = UpgradeSettings.current().namesSubnets();
        boolean crossesHosts = wanted && hasSecret.getAsBoolean();
        if (wanted && !crossesHosts && !warnedOfSecret) {
            warnedOfSecret = true;
            UpgradeLog.warn("connections from other hosts stay on TCP: verbena.nio.subnets needs VERBENA_SECRET or"
                    + " -Dverbena.secret.file");
        }
        Door door = doors.computeIfAbsent(address, _ -> new Door(this, address, crossesHosts));
        door.listeners++;
        if (!door.open()) {
            reviewSoon();
        }
    }

    /// A door outlives its listener while connections that were accepted there may still move.
    private void review() {
        for (Door door : List.copyOf(doors.values())) {
            if (door.listeners == 0 && !MovableConnection.anyWaitsAt(door.address.getPort())) {
                door.closeUnix();
                door.closeUdp();
                doors.remove(door.address);
            } else if (!door.open() || door.listeners == 0) {
                reviewSoon();
            }
        }
    }
}
