package dev.verbena.mlx5.transport;

import dev.verbena.mlx5.DevxEvent;
import dev.verbena.mlx5.EventChannel;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.transport.QueueWatch;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/// Sleeps on a DEVX event channel, which it opens for the first queue. Thread-safe.
final class DevxQueueWatch implements QueueWatch {
    private static final int SHARED_RECEIVE_QUEUE_FATAL = 0x14;

    private final VerbsDevice device;
    private final LongConsumer onBroken;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();
    private @Nullable EventChannel channel;

    DevxQueueWatch(VerbsDevice device, LongConsumer onBroken) {
        this.device = device;
        this.onBroken = onBroken;
    }

    @Override
    public synchronized void watch(AutoCloseable queue, long token) {
        if (channel == null) {
            EventChannel opened = Mlx5Device.of(device).openEventChannel();
            channel = opened;
            Thread.ofPlatform().daemon().name("verbena-events-" + device).start(() -> report(opened));
        }
        int type = switch (queue) {
            case QueuePair _ -> DevxEvent.WORK_QUEUE_FATAL;
            case CompletionQueue _ -> DevxEvent.COMPLETION_QUEUE_ERROR;
            default -> SHARED_RECEIVE_QUEUE_FATAL;
        };
        channel.subscribe(queue, token, type);
    }

    @Override
    public synchronized void close() {
        if (channel != null) {
            channel.close();
            stopped.join();
        }
    }

    private void report(EventChannel events) {
        try {
            while (true) {
                DevxEvent event = events.await(Duration.ofDays(1));
                if (event != null) {
                    onBroken.accept(event.token());
                }
            }
        } catch (IllegalStateException | VerbsException ended) {
            // The channel has closed, or the device has gone, which libibverbs reports.
        } finally {
            stopped.complete(null);
        }
    }
}
