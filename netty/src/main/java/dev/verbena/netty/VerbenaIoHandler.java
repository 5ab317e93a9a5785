package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.Worker;
import dev.verbena.core.upgrade.WorkerSockets;
import io.netty.channel.ChannelException;
import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoHandle;
import io.netty.util.concurrent.ThreadAwareExecutor;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Runs Verbena's channels on one event loop, which owns it.
///
/// The worker's handlers only note what happened. Pipelines run after the poll, so they may do anything.
public final class VerbenaIoHandler implements IoHandler {
    private static final IoEvent READY = new IoEvent() {};

    /// The next piece of a bulk transfer is nearer than this, and a sleep and a wake-up cost about as much.
    private static final Duration BULK_SPIN_TIME = Duration.ofNanos(50_000);

    final Worker worker;
    final WorkerSockets sockets;
    boolean inBulkTransfer;

    private final ThreadAwareExecutor executor;
    private final SharedFabric fabric;
    private final @Nullable Duration spinTime;
    private final Set<Registration> registrations = new HashSet<>();

    /// The channels to handle, linked through themselves, so that scheduling one needs no memory and cannot fail.
    private @Nullable Registration firstReady;

    private @Nullable Registration lastReady;
    private int readyCount;
    private @Nullable NioChannels nio;

    /// One channel's place on this event loop.
    final class Registration implements IoRegistration {
        private final IoHandle handle;
        private boolean scheduled;
        private @Nullable Registration nextReady;

        private Registration(IoHandle handle) {
            this.handle = handle;
        }

        VerbenaIoHandler handler() {
            return VerbenaIoHandler.this;
        }

        /// Has the channel handled after the current poll, or the next.
        void schedule() {
            if (!scheduled) {
                scheduled = true;
                if (lastReady == null) {
                    firstReady = this;
                } else {
                    lastReady.nextReady = this;
                }
                lastReady = this;
                readyCount++;
            }
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        public <T> T attachment() {
            return (T) this;
        }

        @Override
        public long submit(IoOps ops) {
            throw new UnsupportedOperationException("Verbena's channels take no IoOps");
        }

        @Override
        public boolean isValid() {
            return registrations.contains(this);
        }

        @Override
        public boolean cancel() {
            return registrations.remove(this);
        }
    }

    private VerbenaIoHandler(ThreadAwareExecutor executor, SharedFabric fabric, @Nullable Duration spinTime) {
        this.executor = executor;
        this.fabric = fabric;
        this.spinTime = spinTime;
        worker = fabric.newWorker();
        sockets = new WorkerSockets(worker);
    }

    /// Returns a factory whose event loops choose transports by themselves, and spin only while that pays.
    public static IoHandlerFactory newFactory() {
        return newFactory(new VerbenaIoHandlerConfig());
    }

    public static IoHandlerFactory newFactory(VerbenaIoHandlerConfig config) {
        SharedFabric fabric = new SharedFabric(config.fabric);
        Duration spinTime = config.spinTime;
        return new IoHandlerFactory() {
            @Override
            public IoHandler newHandler(ThreadAwareExecutor executor) {
                return new VerbenaIoHandler(executor, fabric, spinTime);
            }

            // An auto-scaling group ends an idle loop's thread, and starts another later.
            @Override
            public boolean isChangingThreadSupported() {
                return true;
            }
        };
    }

    @Override
    public int run(IoHandlerContext context) {
        if (readyCount > 0 || !context.canBlock()) {
            worker.poll();
        } else {
            await(Duration.ofNanos(context.delayNanos(System.nanoTime())));
        }
        long start = context.shouldReportActiveIoTime() ? System.nanoTime() : 0;
        // A channel that schedules itself again waits for the next run, so that tasks get their turn.
        int handled = readyCount;
        for (int left = handled; left > 0; left--) {
            Registration next = takeReady();
            next.handle.handle(next, READY);
        }
        handled += nio == null ? 0 : nio.run();
        if (context.shouldReportActiveIoTime()) {
            context.reportActiveIoTime(handled == 0 ? 0 : System.nanoTime() - start);
        }
        return handled;
    }

    @Override
    public IoRegistration register(IoHandle handle) {
        if (handle instanceof NioIoHandle channel) {
            try {
                nio = nio == null ? new NioChannels(worker) : nio;
                return nio.register(channel);
            } catch (IOException e) {
                throw new ChannelException("could not register an NIO channel: " + e, e);
            }
        }
        if (!isCompatible(handle.getClass())) {
            throw new IllegalArgumentException(
                    "a Verbena event loop runs only Verbena's and NIO's channels, not " + handle);
        }
        Registration registration = new Registration(handle);
        registrations.add(registration);
        return registration;
    }

    @Override
    public void wakeup() {
        if (!executor.isExecutorThread(Thread.currentThread())) {
            worker.wakeUp();
        }
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> handleType) {
        return handleType == AbstractVerbenaChannel.Handle.class || NioIoHandle.class.isAssignableFrom(handleType);
    }

    @Override
    public void prepareToDestroy() {
        List.copyOf(registrations).forEach(each -> ((AbstractVerbenaChannel.Handle) each.handle).close());
        if (nio != null) {
            nio.closeChannels();
        }
    }

    /// Waits, up to the fabric's close timeout, until what the channels wrote has been delivered.
    @Override
    public void destroy() {
        if (nio != null) {
            nio.close();
        }
        fabric.close(worker);
    }

    private Registration takeReady() {
        Registration first = requireNonNull(firstReady);
        firstReady = first.nextReady;
        if (firstReady == null) {
            lastReady = null;
        }
        readyCount--;
        first.nextReady = null;
        first.scheduled = false;
        return first;
    }

    private void await(Duration timeout) {
        // A handler may leave the thread interrupted, and then it would never sleep again.
        var _ = Thread.interrupted();
        if (spinTime == null) {
            worker.await(timeout);
        } else {
            worker.await(timeout, inBulkTransfer && spinTime.compareTo(BULK_SPIN_TIME) < 0 ? BULK_SPIN_TIME : spinTime);
        }
        inBulkTransfer = false;
    }
}
