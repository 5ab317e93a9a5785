package dev.verbena.netty;

import dev.verbena.Worker;
import io.netty.channel.IoOps;
import io.netty.channel.IoRegistration;
import io.netty.channel.nio.NioIoEvent;
import io.netty.channel.nio.NioIoHandle;
import io.netty.channel.nio.NioIoOps;
import java.io.IOException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;

/// Netty's NIO channels on a Verbena event loop, such as the datagram channel of its name resolver.
///
/// No thread can sleep on both a selector and a worker. So a thread of its own selects, wakes the loop, and waits
/// until the loop has handled what was ready.
final class NioChannels {
    private static final System.Logger LOG = System.getLogger(NioChannels.class.getName());

    private final Selector selector = Selector.open();
    private final Semaphore handled = new Semaphore(0);
    private final Set<Registration> registrations = new HashSet<>();
    private volatile boolean ready;

    private final class Registration implements IoRegistration {
        private final NioIoHandle handle;
        private final SelectionKey key;

        Registration(NioIoHandle handle) throws IOException {
            this.handle = handle;
            key = handle.selectableChannel().register(selector, 0, this);
        }

        @Override
        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
        public <T> T attachment() {
            return (T) key;
        }

        @Override
        public long submit(IoOps ops) {
            if (!isValid()) {
                return -1;
            }
            int wanted = ((NioIoOps) ops).value();
            key.interestOps(wanted);
            selector.wakeup();
            return wanted;
        }

        @Override
        public boolean isValid() {
            return key.isValid() && registrations.contains(this);
        }

        /// The key is silenced, not cancelled: a selector refuses a channel whose cancelled key it still has.
        @Override
        public boolean cancel() {
            var _ = submit(NioIoOps.NONE);
            // The JDK closes a channel's descriptor in the next select.
            selector.wakeup();
            if (!registrations.remove(this)) {
                return false;
            }
            handle.unregistered();
            return true;
        }

        void close() {
            try {
                handle.close();
            } catch (Exception e) {
                LOG.log(System.Logger.Level.DEBUG, "an NIO channel did not close", e);
            }
        }
    }

    NioChannels(Worker worker) throws IOException {
        Thread.ofPlatform().name("verbena-netty-selector").daemon().start(() -> select(worker));
    }

    IoRegistration register(NioIoHandle handle) throws IOException {
        Registration registration = new Registration(handle);
        registrations.add(registration);
        handle.registered();
        return registration;
    }

    /// Handles the channels that are ready, and returns how many there were.
    int run() {
        if (!ready) {
            return 0;
        }
        List<SelectionKey> keys = List.copyOf(selector.selectedKeys());
        selector.selectedKeys().clear();
        try {
            keys.forEach(NioChannels::handle);
        } finally {
            ready = false;
            handled.release();
        }
        return keys.size();
    }

    void closeChannels() {
        List.copyOf(registrations).forEach(Registration::close);
    }

    void close() {
        try {
            selector.close();
        } catch (IOException e) {
            LOG.log(System.Logger.Level.DEBUG, "a selector did not close", e);
        }
        handled.release();
    }

    private static void handle(SelectionKey key) {
        Registration registration = (Registration) key.attachment();
        try {
            // What a channel wants may have changed since the select.
            int ops = registration.isValid() ? key.readyOps() & key.interestOps() : 0;
            if (ops != 0) {
                registration.handle.handle(registration, (NioIoEvent) () -> NioIoOps.valueOf(ops));
            }
        } catch (CancelledKeyException e) {
            registration.close();
        }
    }

    private void select(Worker worker) {
        try {
            while (true) {
                if (selector.select() > 0) {
                    ready = true;
                    worker.wakeUp();
                    handled.acquireUninterruptibly();
                }
            }
        } catch (ClosedSelectorException closed) {
            // The event loop has ended.
        } catch (IOException e) {
            LOG.log(System.Logger.Level.ERROR, "an event loop's NIO channels get no more events", e);
        }
    }
}
