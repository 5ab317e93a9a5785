package dev.verbena.verbs.transport;

import dev.verbena.TransportException;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.verbs.CompletionChannel;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.VerbsException;
import dev.verbena.verbs.WorkCompletion;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// One worker's completion queues on one adapter, and the queue pair that each completion goes to.
///
/// Not every queue can be resized, so when one is full a much larger one is added.
public final class CompletionQueues implements CompletionHandler, AdapterDriver.Part {
    /// A queue pair's owner.
    public interface Client extends CompletionHandler {
        PairFailure failure();
    }

    /// Room for one queue pair's completions.
    public final class Reservation {
        private final Shared shared;
        private final Client client;
        private @Nullable Reservation nextInBucket;
        private int number;

        private Reservation(Shared shared, Client client) {
            this.shared = shared;
            this.client = client;
        }

        public CompletionQueue queue() {
            return shared.queue;
        }

        /// Starts to take a queue pair's completions.
        public void occupy(int pairNumber) {
            number = pairNumber;
            nextInBucket = table[number & (BUCKETS - 1)];
            table[number & (BUCKETS - 1)] = this;
            shared.occupied++;
        }

        @SuppressWarnings("ReferenceEquality")
        public void leave() {
            int bucket = number & (BUCKETS - 1);
            if (table[bucket] == this) {
                table[bucket] = nextInBucket;
            }
            for (Reservation each = table[bucket]; each != null; each = each.nextInBucket) {
                if (each.nextInBucket == this) {
                    each.nextInBucket = nextInBucket;
                }
            }
            shared.occupied--;
        }
    }

    private static final class Shared {
        final CompletionQueue queue;
        final int capacity;
        int occupied;

        Shared(CompletionQueue queue, int capacity) {
            this.queue = queue;
            this.capacity = capacity;
        }
    }

    private static final int BUCKETS = 1024;
    private static final int FIRST_SIZE = 4096;
    private static final int LARGEST_SIZE = 1 << 18;

    final DriverHost host;

    private final Adapter adapter;
    private final CompletionChannel channel;
    private final int perPair;
    private final int headroom;
    private final CompletionHandler strays;
    private final Runnable alarm;

    /// A hash table by queue pair number, chained through the reservations, so that no look-up allocates.
    private final @Nullable Reservation[] table = new Reservation[BUCKETS];

    private Shared[] all = {};

    /// Sizes the queues so that none can overrun, even if all queue pairs fail at once.
    ///
    /// @param perPair the most completions that one queue pair can have waiting
    /// @param headroom how many more all of them together can have
    /// @param strays takes the completions of queue pairs that have left
    public CompletionQueues(Adapter adapter, DriverHost host, int perPair, int headroom, CompletionHandler strays) {
        this.adapter = adapter;
        this.host = host;
        this.perPair = perPair;
        this.headroom = headroom;
        this.strays = strays;
        alarm = () -> host.post(() -> forEachPair(PairFailure::checkEvents));
        channel = adapter.device.openCompletionChannel();
        try {
            adapter.events.subscribe(alarm);
            host.watch(channel.descriptor());
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /// Finds room, which is taken only by [Reservation#occupy].
    public Reservation reserveFor(Client client) {
        return new Reservation(
                Stream.of(all)
                        .filter(shared -> shared.occupied < shared.capacity)
                        .findFirst()
                        .orElseGet(this::grow),
                client);
    }

    @Override
    public int poll() {
        int work = 0;
        for (Shared shared : all) {
            try {
                work += shared.occupied == 0 ? 0 : shared.queue.poll(this);
            } catch (VerbsException e) {
                forEachPair(failure -> failure.report(e));
            }
        }
        return work;
    }

    @Override
    public Driver.Rest arm() {
        try {
            // The descriptor stays readable until its events are taken.
            while (channel.await(Duration.ZERO) != null) {}
            for (Shared shared : all) {
                if (shared.occupied > 0 && !shared.queue.arm(false)) {
                    return Driver.Rest.BUSY;
                }
            }
            return Driver.Rest.SLEEP;
        } catch (VerbsException broken) {
            // The next poll fails the connections.
            return Driver.Rest.NAP;
        }
    }

    @Override
    public void onCompletion(WorkCompletion completion) {
        int number = completion.queuePairNumber();
        Reservation reservation = table[number & (BUCKETS - 1)];
        while (reservation != null && reservation.number != number) {
            reservation = reservation.nextInBucket;
        }
        (reservation != null ? reservation.client : strays).onCompletion(completion);
    }

    /// Closes the queues, with their queue pairs.
    @Override
    public void close() {
        adapter.events.unsubscribe(alarm);
        channel.close();
    }

    private Shared grow() {
        int wanted = all.length < 3 ? FIRST_SIZE << (2 * all.length) : LARGEST_SIZE;
        // Devices add one to the size and round that up to a power of two, so asking for one less avoids doubling it.
        int size = Math.min(wanted - 1, adapter.limits.maxCompletionQueueSize());
        if (size < headroom + perPair) {
            throw new TransportException(
                    TransportException.Kind.RESOURCE, adapter.name() + " has completion queues of only " + size);
        }
        Shared added =
                new Shared(adapter.device.completionQueue(size).channel(channel).open(), (size - headroom) / perPair);
        adapter.events.watch(added.queue);
        all = Stream.concat(Stream.of(all), Stream.of(added)).toArray(Shared[]::new);
        return added;
    }

    private void forEachPair(Consumer<PairFailure> action) {
        for (Reservation first : table) {
            for (Reservation each = first; each != null; each = each.nextInBucket) {
                action.accept(each.client.failure());
            }
        }
    }
}
