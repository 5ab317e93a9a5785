package dev.verbena.spark.internal.fetch;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Lane;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Outbox;
import dev.verbena.spark.internal.common.Protocol;
import dev.verbena.spark.internal.common.Threads;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/// One attempt to reach another executor, and the connection that comes of it. After any failure, Spark gets every
/// block that has not arrived. Belongs to the worker's thread, except where a method says otherwise.
final class Peer implements EndpointHandler {
    private static final Duration FIRST_PAUSE = Duration.ofSeconds(1);
    private static final Duration LONGEST_PAUSE = Duration.ofMinutes(1);

    final String executor;

    private final Fetcher fetcher;
    private final Outbox outbox = new Outbox();
    private final Map<Integer, Batch> batches = new LinkedHashMap<>();
    private final Map<Long, Transfer> transfers = new HashMap<>();
    private final Queue<Long> unposted = new ArrayDeque<>();
    private @Nullable Endpoint endpoint;
    private @Nullable String failure;
    private Metrics.@Nullable Fetched fetched;
    private long token;
    private int nextBatch;
    private long nextTransfer;
    private long lastAnswer;
    private int unanswered;
    private boolean watching;

    /// How long Spark fetches alone if this attempt fails.
    private volatile Duration pause;

    private volatile @Nullable Obstacle obstacle;

    /// Why fetches go to Spark. A final one lasts until `retryAt`, when a new attempt may take this one's place.
    record Obstacle(Fallback reason, String detail, boolean isFinal, long retryAt) {}

    Peer(Fetcher fetcher, String executor, @Nullable Peer previous) {
        this.fetcher = fetcher;
        this.executor = executor;
        Duration doubled = previous == null ? FIRST_PAUSE : previous.pause.multipliedBy(2);
        pause = doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
        // Fetches wait only for the first attempt, since a later one is likely to fail as that did.
        Obstacle last = previous == null ? null : previous.obstacle;
        obstacle = last == null ? null : new Obstacle(last.reason, last.detail, false, 0);
    }

    /// From any thread.
    void start(String host) {
        Threads.inBackground(() -> find(host));
        execute(() -> {
            var _ = fetcher.worker.schedule(this::stopWaiting, fetcher.timeouts.connecting());
        });
    }

    /// From any thread.
    @Nullable
    Obstacle obstacle() {
        return obstacle;
    }

    /// From any thread. Returns false if the worker is closed. A task that throws fails the connection.
    boolean execute(Runnable task) {
        try {
            fetcher.worker.execute(() -> {
                try {
                    task.run();
                    post();
                } catch (RuntimeException | VirtualMachineError e) {
                    abort(String.valueOf(e));
                }
            });
            return true;
        } catch (RejectedExecutionException closed) {
            return false;
        }
    }

    /// From any thread, once connected.
    void count(long size) {
        requireNonNull(fetched).add(size);
        pause = FIRST_PAUSE;
    }

    /// From any thread.
    void leaveToSpark(Fetch fetch, List<String> blocks, Fallback reason) {
        if (!fetch.task().hasEnded()) {
            Obstacle known = obstacle;
            String detail = known != null && known.reason == reason ? known.detail : "executor " + executor;
            fetcher.metrics.fellBack(reason, blocks.size(), detail);
            Threads.inBackground(() -> fetch.bySpark().accept(blocks));
        }
    }

    void submit(Fetch fetch) {
        Obstacle known = obstacle;
        if (known != null) {
            leaveToSpark(fetch, fetch.blocks(), known.reason);
            return;
        }
        // All are on record before any is sent, so that a failure leaves none unanswered.
        int first = nextBatch;
        List<String> blocks = fetch.blocks();
        for (int from = 0; from < blocks.size(); from += Protocol.MOST_BLOCKS) {
            List<String> some = blocks.subList(from, Math.min(from + Protocol.MOST_BLOCKS, blocks.size()));
            Batch batch = new Batch(this, nextBatch++, fetch, some);
            batches.put(batch.number, batch);
        }
        for (int number = first; number != nextBatch && fetched != null; number++) {
            ask(requireNonNull(batches.get(number)));
        }
    }

    void enqueue(Transfer transfer) {
        if (hasEnded()) {
            transfer.fail(Fallback.TRANSPORT_FAILURE);
        } else {
            transfers.put(nextTransfer, transfer);
            unposted.add(nextTransfer++);
        }
    }

    /// Lets the owner stop sharing a batch's blocks.
    void finish(Batch batch) {
        if (batches.remove(batch.number) != null) {
            outbox.send(requireNonNull(endpoint), new Protocol.Done(batch.number).encode());
        }
    }

    @Override
    public void onConnected(Endpoint connected) {
        fetched = fetcher.metrics.fetched(connected.lane(Lane.Role.MEMORY).transport());
        obstacle = null;
        batches.values().forEach(this::ask);
    }

    @Override
    public void onMessage(Endpoint from, Message message) {
        byte[] places = message.toByteArray();
        Batch batch = requireNonNull(batches.get(Protocol.requestOf(places)), "an answer to no request");
        lastAnswer = System.nanoTime();
        batch.onPlaces(places);
        unanswered -= batch.isLocated() ? 1 : 0;
        post();
    }

    /// A transfer with a failed read waits for `onClosed`, since others of its reads may be under way until then.
    @Override
    public void onCompletion(Endpoint from, Completion completion) {
        TransportException cause = completion.failure();
        if (cause != null) {
            abort(String.valueOf(cause.getMessage()));
            return;
        }
        Transfer transfer = requireNonNull(transfers.get(completion.token()));
        transfer.completed();
        if (transfer.hasEnded()) {
            transfers.remove(completion.token());
        }
    }

    @Override
    public void onWritable(Endpoint to) {
        outbox.drain(to);
        post();
    }

    @Override
    public void onClosed(Endpoint closed, @Nullable TransportException cause) {
        boolean noPath = cause != null && cause.kind() == TransportException.Kind.NO_TRANSPORT;
        String detail = failure != null ? failure : cause != null ? cause.getMessage() : "it has closed";
        end(noPath ? Fallback.NO_TRANSPORT : Fallback.TRANSPORT_FAILURE, String.valueOf(detail));
    }

    /// Asks the driver and the name service, which both wait.
    private void find(String host) {
        try {
            Address address = fetcher.directory.find(executor);
            if (address == null) {
                execute(() -> end(Fallback.NO_PLUGIN, "the driver has no address for it"));
                return;
            }
            InetSocketAddress socket = new InetSocketAddress(host, address.port());
            execute(() -> {
                token = address.token();
                endpoint = fetcher.worker.connect(socket, fetcher.options, this);
            });
        } catch (Exception | VirtualMachineError e) {
            execute(() -> end(Fallback.NO_PLUGIN, "the driver did not answer: " + e));
        }
    }

    /// Connecting goes on, but no fetch waits for it any longer.
    private void stopWaiting() {
        if (fetched == null && obstacle == null) {
            obstacle = new Obstacle(Fallback.STARTING, "executor " + executor, false, 0);
            abandonBatches(Fallback.STARTING);
        }
    }

    private void ask(Batch batch) {
        if (unanswered++ == 0) {
            lastAnswer = System.nanoTime();
        }
        if (!watching) {
            watch();
        }
        outbox.send(requireNonNull(endpoint), new Protocol.Locate(batch.number, token, batch.blocks).encode());
    }

    /// The fabric's timeouts cover reads, but not an answer that never comes.
    private void watch() {
        Duration left = fetcher.timeouts.answer().minusNanos(System.nanoTime() - lastAnswer);
        watching = unanswered > 0 && !hasEnded();
        if (watching && left.isPositive()) {
            var _ = fetcher.worker.schedule(this::watch, left);
        } else if (watching) {
            abort("it did not answer for " + fetcher.timeouts.answer().toMillis()
                    + " ms; see spark.verbena.answer.timeout");
        }
    }

    private void post() {
        while (!unposted.isEmpty()
                && failure == null
                && requireNonNull(endpoint).isConnected()) {
            Long number = unposted.element();
            Transfer transfer = requireNonNull(transfers.get(number));
            if (!transfer.post(endpoint, fetcher.buffers, number)) {
                return;
            }
            unposted.remove();
            if (transfer.hasEnded()) {
                transfers.remove(number);
            }
        }
    }

    private void abort(String why) {
        failure = failure != null ? failure : why;
        if (endpoint != null) {
            endpoint.abort();
        } else {
            end(Fallback.TRANSPORT_FAILURE, why);
        }
    }

    /// Nothing would call it again, and tasks wait for their blocks, so it outlasts a full heap.
    private void end(Fallback reason, String detail) {
        while (true) {
            try {
                leaveAllToSpark(reason, detail);
                return;
            } catch (OutOfMemoryError full) {
                Threads.waitForHeap();
            }
        }
    }

    private void leaveAllToSpark(Fallback reason, String detail) {
        obstacle =
                new Obstacle(reason, "executor " + executor + ": " + detail, true, System.nanoTime() + pause.toNanos());
        abandonBatches(reason);
        unposted.clear();
        transfers.values().forEach(transfer -> transfer.fail(reason));
        transfers.clear();
        fetcher.forgetLater(this, LONGEST_PAUSE.multipliedBy(2));
    }

    private void abandonBatches(Fallback reason) {
        batches.values().forEach(batch -> batch.abandon(reason));
        batches.clear();
    }

    private boolean hasEnded() {
        Obstacle known = obstacle;
        return known != null && known.isFinal;
    }
}
