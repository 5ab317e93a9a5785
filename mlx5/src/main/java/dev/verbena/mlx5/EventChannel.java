package dev.verbena.mlx5;

import dev.verbena.ffi.Lifetime;
import dev.verbena.mlx5.direct.DirectChannel;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.internal.Internals;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/// Delivers the firmware's events. A subscription ends with its subject or its channel. Thread-safe. It closes with its
/// device.
///
/// A subject is a [DevxObject], a queue of a device from [Mlx5#open], or the `VerbsDevice` itself for events
/// that belong to no object.
@SuppressWarnings("exports")
public final class EventChannel extends Waitable {
    private final DirectChannel channel;

    EventChannel(VerbsDevice device, DirectChannel channel) {
        super(device, "event channel", 0, channel.descriptor(), channel::destroy);
        this.channel = channel;
    }

    /// Asks for a subject's events of some types, such as [DevxEvent#ACCESS_ERROR].
    public void subscribe(AutoCloseable subject, long token, int... types) {
        withObject(subject, object -> channel.subscribe(object, token, types));
    }

    /// Has the kernel add to an eventfd at each event of a type, instead of delivering it here.
    public void signal(int eventfd, AutoCloseable subject, int type) {
        withObject(subject, object -> channel.signal(eventfd, object, type));
    }

    /// Waits for an event. A timeout of zero only looks.
    ///
    /// @return null if none came
    public @Nullable DevxEvent await(Duration timeout) {
        return waiter.await(lifetime, timeout, this::read);
    }

    private synchronized @Nullable DevxEvent read() {
        MemorySegment event = channel.nextEvent();
        return event == null ? null : new DevxEvent(event);
    }

    private void withObject(AutoCloseable subject, LongConsumer subscribe) {
        if (subject instanceof QueuePair
                || subject instanceof CompletionQueue
                || subject instanceof SharedReceiveQueue) {
            Handles.requireDirect(device, true);
        } else if (!(subject instanceof DevxObject || subject instanceof VerbsDevice)) {
            throw new IllegalArgumentException("only a DEVX object, a queue or the device has events");
        }
        Internals.Handle object = Handles.of(device, subject);
        Lifetime.holdingAll(List.of(lifetime, object.lifetime()), () -> {
            subscribe.accept(subject instanceof VerbsDevice ? 0 : object.address());
            return this;
        });
    }
}
