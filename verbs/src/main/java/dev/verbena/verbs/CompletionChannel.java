package dev.verbena.verbs;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.internal.RawChannel;
import dev.verbena.verbs.internal.Waiter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Tells which completion queues have had a completion since they asked for notice. Thread-safe. It closes with its
/// device.
@SuppressWarnings("exports")
public final class CompletionChannel implements AutoCloseable {
    final VerbsDevice device;
    final RawChannel raw;
    final Lifetime lifetime;

    private final Waiter waiter;
    private final Supplier<@Nullable CompletionQueue> reader = this::read;

    /// A list, because a map of addresses would box one for each event.
    private final List<CompletionQueue> queues = new ArrayList<>();

    CompletionChannel(VerbsDevice device, RawChannel raw) {
        this.device = device;
        this.raw = raw;
        Waiter made = Waiter.orElse(raw.descriptor(), raw::destroy);
        waiter = made;
        lifetime = new Lifetime("completion channel", () -> {
            made.close();
            raw.destroy();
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

    @Nullable
    CompletionQueue awaitSince(long start, Duration timeout) {
        return waiter.awaitSince(start, lifetime, timeout, reader);
    }

    synchronized void add(CompletionQueue queue) {
        queues.add(queue);
    }

    synchronized void remove(CompletionQueue queue) {
        queues.remove(queue);
    }

    private synchronized @Nullable CompletionQueue read() {
        for (long handle = raw.next(); handle != 0; handle = raw.next()) {
            for (int i = 0; i < queues.size(); i++) {
                if (queues.get(i).raw.handle() == handle) {
                    queues.get(i).raw.noticed();
                    return queues.get(i);
                }
            }
        }
        return null;
    }
}
