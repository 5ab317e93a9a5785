package dev.verbena.core.worker;

import static java.util.Objects.requireNonNull;

import dev.verbena.ConnectionRequest;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.EndpointOptions;
import dev.verbena.Fabric;
import dev.verbena.Listener;
import dev.verbena.ListenerHandler;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.diagnostics.Reports;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.socket.Poller;
import dev.verbena.core.wire.BufferPool;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Settings;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/// The worker.
public final class DefaultWorker implements Worker {
    private static final long MILLISECOND = 1_000_000;

    /// A native wait cannot be interrupted, so it is kept short.
    private static final long LONGEST_SLEEP = 50 * MILLISECOND;

    /// In place of a spin time, leaves it to the [SpinPolicy].
    private static final long ADAPTIVE = -1;

    public final Settings settings;
    public final ShareTable shares;
    public final Reports reports;
    public final ThreadGuard guard = new ThreadGuard("worker");
    public final BufferPool buffers;
    public final Timers timers = new Timers(System::nanoTime);
    public final Poller poller;
    public final SocketScheduler sockets;
    public final Drivers drivers;
    public final Connector connector;
    public final Set<Job> endpoints = new LinkedHashSet<>();
    public final Set<Connector.Listening> listeners = new LinkedHashSet<>();

    private final Fabric fabric;
    private final CoarseClock clock = new CoarseClock();
    private final ClockSampler sampler = new ClockSampler();
    public final Lifetime lifetime = new Lifetime("worker", () -> {});
    private final Job.Queue scheduled = new Job.Queue();
    private final Tasks tasks = new Tasks();
    private final ScheduledTasks scheduledTasks = new ScheduledTasks(this);
    private final NapPolicy napPolicy = new NapPolicy();
    private final WakeUps wakeUps;

    @SuppressWarnings("ThreadPriorityCheck")
    private final SpinPolicy spinPolicy = new SpinPolicy(System::nanoTime, Thread::yield);

    private volatile boolean closing;

    /// The thread that first called [#close], and the others that have had their one quiet poll since.
    private volatile long closer;

    private final Set<Long> toldOfClose = new HashSet<>();

    /// Nothing may poll while a claim is open.
    public int openClaims;

    /// Changes at the start and the end of each poll.
    private long epoch;

    private int work;
    private boolean polling;

    private DefaultWorker(
            Fabric fabric, Settings settings, ShareTable shares, Reports reports, Connector connector, Poller poller) {
        this.settings = settings;
        this.shares = shares;
        this.reports = reports;
        buffers = new BufferPool(settings.memory());
        this.connector = connector;
        this.fabric = fabric;
        this.poller = poller;
        wakeUps = new WakeUps(poller);
        sockets = new SocketScheduler(poller);
        drivers = new Drivers(shares, poller, timers, this::post);
    }

    public static DefaultWorker open(
            Fabric fabric,
            Lifetime parent,
            Settings settings,
            ShareTable shares,
            Reports reports,
            Connector connector) {
        try {
            DefaultWorker worker = new DefaultWorker(fabric, settings, shares, reports, connector, Poller.open());
            worker.lifetime.dependOn(parent, worker::close);
            return worker;
        } catch (IOException e) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE,
                    "could not make a worker (" + e.getMessage() + "); check `ulimit -n`",
                    e);
        }
    }

    @Override
    public Fabric fabric() {
        return fabric;
    }

    @Override
    public Endpoint connect(InetSocketAddress address, EndpointHandler handler) {
        return whileOpen(() -> connector.connect(this, address, null, handler));
    }

    @Override
    public Endpoint connect(InetSocketAddress address, EndpointOptions options, EndpointHandler handler) {
        requireNonNull(options, "options");
        return whileOpen(() -> connector.connect(this, address, options, handler));
    }

    @Override
    public Listener listen(InetSocketAddress address, ListenerHandler handler) {
        requireNonNull(handler, "handler");
        return whileOpen(() -> connector.listen(this, address, handler));
    }

    @Override
    public Endpoint accept(ConnectionRequest request, EndpointHandler handler) {
        return whileOpen(() -> connector.accept(this, request, null, handler));
    }

    @Override
    public Endpoint accept(ConnectionRequest request, EndpointOptions options, EndpointHandler handler) {
        requireNonNull(options, "options");
        return whileOpen(() -> connector.accept(this, request, options, handler));
    }

    @Override
    public int poll() {
        Turn turn = guard.enter();
        try {
            if (!mayPoll()) {
                return 0;
            }
            int done = step(0);
            if (closing) {
                shutDown();
            }
            return done;
        } finally {
            turn.exit();
        }
    }

    @Override
    public int await(Duration timeout) {
        // A virtual thread would spin on a carrier that others need.
        return await(
                TimeUnit.NANOSECONDS.convert(timeout), Thread.currentThread().isVirtual() ? 0 : ADAPTIVE);
    }

    @Override
    public int await(Duration timeout, Duration spinTime) {
        if (spinTime.isNegative()) {
            throw new IllegalArgumentException("the spin time cannot be negative");
        }
        return await(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS.convert(spinTime));
    }

    private int await(long timeout, long spinTime) {
        Turn turn = guard.enter();
        try {
            if (!mayPoll()) {
                return 0;
            }
            int done = step(0);
            if (done == 0 && timeout > 0 && !shouldReturn()) {
                done = spinThenSleep(timeout, spinTime);
            }
            if (closing) {
                shutDown();
            }
            return done;
        } finally {
            turn.exit();
        }
    }

    @Override
    public void execute(Runnable task) {
        requireNonNull(task, "task");
        if (closing || !post(() -> runTask(task))) {
            throw new RejectedExecutionException("the worker is closed");
        }
    }

    @Override
    public Future<?> schedule(Runnable task, Duration delay) {
        if (closing) {
            throw new RejectedExecutionException("the worker is closed");
        }
        return scheduledTasks.add(task, delay);
    }

    @Override
    public void wakeUp() {
        wakeUps.request();
    }

    @Override
    public int descriptor() {
        lifetime.requireOpen();
        wakeUps.setSleepsElsewhere();
        return poller.descriptor();
    }

    @Override
    public boolean arm() {
        Turn turn = guard.enter();
        try {
            requireNoClaim();
            wakeUps.setSleepsElsewhere();
            long rest = closing || wakeUps.take() ? 0 : allowedRest();
            if (rest > 0 && rest < Long.MAX_VALUE) {
                poller.setAlarm(rest);
            }
            sockets.makeDue();
            return rest > 0;
        } finally {
            turn.exit();
        }
    }

    @Override
    public boolean isOpen() {
        return !closing;
    }

    @Override
    public void close() {
        if (!closing) {
            closer = Thread.currentThread().threadId();
        }
        closing = true;
        // A thread that is polling sees the flag and shuts down by itself. The wait for it has a limit,
        // because it may be in a handler that is waiting for us.
        long deadline = System.nanoTime() + settings.closeTimeout().toNanos() + 1000 * MILLISECOND;
        BooleanSupplier nudge = () -> {
            wakeUp();
            return System.nanoTime() - deadline < 0;
        };
        guard.runExclusively(nudge, () -> {
            if (!polling) {
                shutDown();
            }
        });
    }

    public long epoch() {
        return epoch;
    }

    /// Reads a clock that costs a fraction of `System.nanoTime`, and is up to 10 ms behind it. Only for the
    /// worker's thread.
    public long coarseNanos() {
        return clock.nanos();
    }

    /// Has the next poll take it that this much more time has passed for every timeout. It is for tests.
    public void advanceTime(Duration time) {
        Turn turn = guard.enter();
        try {
            timers.skip(time.toNanos());
            sampler.reset();
        } finally {
            turn.exit();
        }
    }

    public void countWork() {
        work++;
    }

    /// Has [Job#service] called in this poll or the next.
    public void schedule(Job job) {
        scheduled.add(job);
    }

    /// Abandons the claims that are open, because the poll or the close that follows would take their memory.
    public void dropClaims() {
        if (openClaims != 0) {
            endpoints.forEach(Job::dropClaim);
        }
    }

    /// Runs a task at the next poll, or returns false if the worker has closed. Safe from any thread.
    public boolean post(Runnable task) {
        boolean accepted = tasks.add(task);
        wakeUps.endSleep();
        return accepted;
    }

    /// Runs a task now if this is the worker's thread, and otherwise as [#post] does.
    public boolean runOrPost(Runnable task) {
        return (guard.isMine() && guard.runExclusively(() -> false, task)) || post(task);
    }

    /// Runs one of the user's tasks.
    void runTask(Runnable task) {
        work++;
        try {
            task.run();
        } catch (Throwable thrown) {
            taskThrew(thrown);
        }
        dropClaims();
    }

    static void taskThrew(Throwable thrown) {
        Failures.LOG.log(System.Logger.Level.WARNING, "a worker's task threw", thrown);
    }

    private <T> T whileOpen(Supplier<T> action) {
        Turn turn = guard.enter();
        try {
            if (closing) {
                throw new IllegalStateException("the worker is closed");
            }
            return action.get();
        } finally {
            turn.exit();
        }
    }

    private void requireNoClaim() {
        if (openClaims != 0) {
            throw new IllegalStateException("a claim is open; commit or close it before polling");
        }
    }

    private boolean mayPoll() {
        requireNoClaim();
        if (polling) {
            throw new IllegalStateException("a handler must not poll its own worker; return, and let the poll go on");
        }
        if (!closing || lifetime.isOpen()) {
            return true;
        }
        // Any other thread may have just seen `isOpen` return true.
        long thread = Thread.currentThread().threadId();
        if (thread != closer && toldOfClose.add(thread)) {
            return false;
        }
        throw new IllegalStateException("the worker is closed");
    }

    private boolean shouldReturn() {
        return closing || wakeUps.take() || Thread.currentThread().isInterrupted();
    }

    private int spinThenSleep(long timeout, long spinTime) {
        boolean adaptive = spinTime == ADAPTIVE;
        long start = System.nanoTime();
        long spin = Math.min(timeout, adaptive ? spinPolicy.begin(start) : spinTime);
        long waited = 0;
        while (waited < spin) {
            if (adaptive) {
                spinPolicy.yieldIfDue(start + waited);
            }
            int done = step(0);
            if (done > 0 || shouldReturn()) {
                return done;
            }
            Thread.onSpinWait();
            waited = System.nanoTime() - start;
        }
        int done = 0;
        boolean served = false;
        for (waited = System.nanoTime() - start; !served && waited < timeout; waited = System.nanoTime() - start) {
            done = restAndStep(timeout - waited);
            served = done > 0 || shouldReturn();
        }
        if (adaptive) {
            spinPolicy.missed(waited, served);
        }
        return done;
    }

    private int restAndStep(long nanosLeft) {
        long rest = Math.min(nanosLeft, allowedRest());
        return step(rest);
    }

    private void sleep(long nanos) {
        // NIO's poller parks a virtual thread by itself. An interrupted one, which may be closing, cannot be
        // parked.
        Thread thread = Thread.currentThread();
        boolean parks = thread.isVirtual() && !thread.isInterrupted() && NativeAccess.obstacle() == null;
        wakeUps.setAsleep(true);
        try {
            long wanted = tasks.arePending() || wakeUps.isRequested() ? 0 : nanos;
            if (wanted > 0 && parks) {
                sockets.park(wanted);
            } else {
                sockets.look((int) Math.ceilDiv(Math.min(wanted, LONGEST_SLEEP), MILLISECOND));
            }
        } finally {
            wakeUps.setAsleep(false);
        }
    }

    /// Returns how long the worker may sleep on its poller, in nanoseconds.
    private long allowedRest() {
        sampler.reset();
        if (tasks.arePending() || !scheduled.isEmpty()) {
            return 0;
        }
        long untilTick =
                Math.min(timers.isIdle() ? Long.MAX_VALUE : Timers.PERIOD_NANOS, scheduledTasks.nanosUntilNext());
        return switch (drivers.arm()) {
            case BUSY -> 0;
            case SLEEP -> untilTick;
            case NAP -> Math.min(untilTick, napPolicy.nextNap());
        };
    }

    private int step(long sleepNanos) {
        polling = true;
        epoch++;
        work = 0;
        try {
            if (sleepNanos > 0) {
                sleep(sleepNanos);
            } else {
                scheduled.serviceAll();
                sockets.pollUrgent();
            }
            if (tasks.arePending()) {
                tasks.runSome();
            }
            int polled = drivers.poll();
            work += polled;
            if (!sampler.skipsCoarse(work > 0) && !sampler.skips(clock.nanos())) {
                long now = System.nanoTime();
                sampler.saw(now);
                sockets.pollIfDue(now);
                timers.tickIfDue(now);
                scheduledTasks.runDue(now);
            }
            scheduled.serviceAll();
            dropClaims();
            if (work > 0) {
                napPolicy.sawWork();
            }
            return work;
        } finally {
            epoch++;
            polling = false;
        }
    }

    private void shutDown() {
        if (!lifetime.isOpen()) {
            return;
        }
        List.copyOf(listeners).forEach(Connector.Listening::closeNow);
        dropClaims();
        List.copyOf(endpoints).forEach(Job::beginClose);
        while (!endpoints.isEmpty()) {
            // A request that stood would keep the worker from sleeping.
            var _ = wakeUps.take();
            restAndStep(Long.MAX_VALUE);
        }
        polling = true;
        try {
            tasks.close();
            scheduledTasks.close();
        } finally {
            polling = false;
        }
        drivers.close();
        buffers.close();
        poller.close();
        clock.close();
        lifetime.close();
    }
}
