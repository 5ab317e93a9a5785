package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.AbstractChannel;
import io.netty.channel.Channel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.IoEvent;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandle;
import io.netty.channel.IoRegistration;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import org.jspecify.annotations.Nullable;

/// What both kinds of channel do on their event loop: registering, being scheduled, and wanting to read.
abstract class AbstractVerbenaChannel extends AbstractChannel {
    /// Whether `read` was called since the last `channelRead`.
    boolean readPending;

    private volatile boolean open = true;
    private @Nullable IoRegistration registration;
    private VerbenaIoHandler.@Nullable Registration place;

    /// Set once the channel has a socket on a worker, which it cannot leave.
    private @Nullable VerbenaIoHandler home;

    final class Handle implements IoHandle {
        @Override
        public void handle(IoRegistration ignored, IoEvent event) {
            // A channel that was deregistered with work pending may belong to another loop by now.
            if (open && place != null && eventLoop().inEventLoop()) {
                try {
                    onReady();
                } catch (Throwable thrown) {
                    pipeline().fireExceptionCaught(thrown);
                    close();
                }
            }
        }

        @Override
        public void close() {
            closeNow();
        }
    }

    AbstractVerbenaChannel(@Nullable Channel parent) {
        super(parent);
    }

    /// Passes on what the worker's handlers noted.
    abstract void onReady() throws IOException;

    /// Releases what the channel holds. Called once.
    abstract void release();

    @Override
    public final boolean isOpen() {
        return open;
    }

    @Override
    protected final boolean isCompatible(EventLoop loop) {
        return loop instanceof IoEventLoop io && io.isCompatible(Handle.class);
    }

    @Override
    protected final void doRegister(ChannelPromise promise) {
        // On the event loop's own thread this is done at once.
        var future = ((IoEventLoop) eventLoop()).register(new Handle());
        if (!future.isSuccess()) {
            promise.tryFailure(future.cause());
            return;
        }
        registration = future.getNow();
        VerbenaIoHandler.Registration taken = registration.attachment();
        if (home != null && !home.equals(taken.handler())) {
            doDeregister();
            promise.tryFailure(new IllegalStateException(
                    "a Verbena channel cannot move to another event loop; register it with its first one"));
            return;
        }
        place = taken;
        finishRegistering(promise);
    }

    void finishRegistering(ChannelPromise promise) {
        schedule();
        promise.trySuccess();
    }

    @Override
    protected final void doDeregister() {
        place = null;
        onDeregistered();
        if (open || !isDelivering()) {
            leaveLoop();
        }
    }

    void onDeregistered() {}

    /// Returns whether the channel has closed and its endpoint has not. A loop with no registration may be
    /// suspended, and nobody would then deliver what was written.
    boolean isDelivering() {
        return false;
    }

    /// Ends the registration of a channel that is deregistered.
    final void leaveLoop() {
        if (registration != null && place == null) {
            registration.cancel();
            registration = null;
        }
    }

    @Override
    protected final void doBeginRead() {
        readPending = true;
        if (hasInput()) {
            schedule();
        }
    }

    @Override
    protected final void doDisconnect() {
        doClose();
    }

    @Override
    protected final void doClose() {
        if (open) {
            open = false;
            release();
        }
    }

    abstract boolean hasInput();

    /// Returns the event loop's handler, and ties the channel to it.
    final VerbenaIoHandler settle() {
        home = requireNonNull(place, "the channel is not registered").handler();
        return home;
    }

    final void schedule() {
        if (place != null) {
            place.schedule();
        }
    }

    final boolean isOnLoop() {
        return place != null;
    }

    final boolean wantsToRead() {
        return place != null && (readPending || config().isAutoRead());
    }

    /// Safe from any thread.
    final void autoReadCleared() {
        if (isRegistered() && !eventLoop().inEventLoop()) {
            eventLoop().execute(() -> readPending = false);
        } else {
            readPending = false;
        }
    }

    final void closeNow() {
        unsafe().close(unsafe().voidPromise());
    }

    static InetSocketAddress inet(SocketAddress address) {
        if (!(address instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        return inet;
    }
}
