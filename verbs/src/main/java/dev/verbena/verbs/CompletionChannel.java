package dev.verbena.verbs;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.binding.EventCalls;
import dev.verbena.verbs.binding.Ibverbs;
import dev.verbena.verbs.binding.VerbsObjects.ibv_comp_channel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Tells which completion queues have had a completion since they asked for notice. Thread-safe.
public final class CompletionChannel implements AutoCloseable {
    final VerbsDevice device;
    final long channel;
    final Lifetime lifetime;

    private final Waiter waiter;
    private final Supplier<@Nullable CompletionQueue> reader = this::read;
    private final MemorySegment results = Arena.ofAuto().allocate(2L * Long.BYTES, Long.BYTES);

    /// A list, because a map of addresses would box one for each event.
    private final List<CompletionQueue> queues = new ArrayList<>();

    CompletionChannel(VerbsDevice device, long channel) {
        this.device = device;
        this.channel = channel;
        Runnable destroy = () -> Calls.run(Ibverbs.ibv_destroy_comp_channel, channel);
        Waiter made = Waiter.orElse(ibv_comp_channel.fd.getInt(channel), destroy);
        waiter = made;
        lifetime = new Lifetime("completion channel", () -> {
            made.close();
            destroy.run();
        });
        lifetime.dependOn(device.lifetime, this::close);
    }

    /// Waits for a queue that was [armed][CompletionQueue#arm]. A timeout of zero only looks.
    ///
    /// @return null if none had a completion
    public @Nullable CompletionQueue await(Duration timeout) {
        return waiter.await(lifetime, timeout, reader);
    }

    /// Makes the current or the next [#await] return.
    public void wakeUp() {
        waiter.wakeUp(lifetime);
    }

    /// Returns a descriptor that is readable while [#await] has a queue to give. Never read or close it.
    public int descriptor() {
        return lifetime.holding(waiter::descriptor);
    }

    /// Closes the channel with its queues.
    @Override
    public void close() {
        wakeUp();
        lifetime.close();
    }

    synchronized void add(CompletionQueue queue) {
        queues.add(queue);
    }

    synchronized void remove(CompletionQueue queue) {
        queues.remove(queue);
    }

    /// Destroying a queue waits for its events to be acknowledged, so each is at once.
    private synchronized @Nullable CompletionQueue read() {
        while (EventCalls.getEvent(channel, results.address(), results.address() + Long.BYTES) == 0) {
            long address = results.get(JAVA_LONG, 0);
            EventCalls.acknowledge(address, 1);
            for (int i = 0; i < queues.size(); i++) {
                if (queues.get(i).queue == address) {
                    return queues.get(i);
                }
            }
        }
        return null;
    }
}
