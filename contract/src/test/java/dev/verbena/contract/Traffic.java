package dev.verbena.contract;

import dev.verbena.Access;
import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/// One end of a conversation in which everything is checked. Both ends do the same, and the dialer closes.
///
/// Each sends a key and then numbered messages, while it writes to the other's memory and reads the same back.
final class Traffic implements EndpointHandler {
    static final int MESSAGES = 200 / Contract.SLOWNESS;

    private static final int LARGEST_MESSAGE = 40_000 / Contract.SLOWNESS;
    private static final int SLOT = (256 << 10) / Contract.SLOWNESS;
    private static final int SLOTS = 3;

    private record Transfer(long token, int slot, int length, boolean read) {}

    Endpoint endpoint;
    boolean connected;
    boolean closed;
    TransportException cause;
    long sent;
    long received;
    long completed;

    /// The first rule that was broken.
    Throwable violation;

    private final boolean dialer;
    private final Runnable onEvent;
    private final Queue<Transfer> due = new ArrayDeque<>();
    private final Queue<Transfer> pending = new ArrayDeque<>();
    private Region memory;
    private byte[] key;
    private RemoteRegion remote;
    private long tokens;

    /// @param onEvent runs inside each handler
    Traffic(boolean dialer, Runnable onEvent) {
        this.dialer = dialer;
        this.onEvent = onEvent;
    }

    @Override
    public void onConnected(Endpoint source) {
        handle(() -> {
            require(!connected, "onConnected came twice");
            endpoint = source;
            connected = true;
            // The peer's part, what we write, and what we read back.
            memory = source.worker().fabric().allocate(3L * SLOTS * SLOT);
            key = memory.share(0, SLOTS * (long) SLOT, Access.READ_WRITE).key();
        });
    }

    @Override
    public void onMessage(Endpoint source, Message message) {
        handle(() -> {
            if (received++ > 0) {
                require(
                        Arrays.equals(message.toByteArray(), Pattern.numbered(received - 1, LARGEST_MESSAGE)),
                        "a message is wrong");
            } else if (source.isConnected()) {
                remote = source.remote(message.toByteArray());
                IntStream.range(0, SLOTS).forEach(this::planWrite);
            }
        });
    }

    @Override
    public void onCompletion(Endpoint source, Completion completion) {
        handle(() -> {
            Transfer done = pending.poll();
            require(done != null && done.token() == completion.token(), "a completion is doubled or out of order");
            completed++;
            if (completion.failure() != null) {
                // It may be the only sign, as when the peer cannot pin its memory.
                source.abort();
            } else if (done.read()) {
                require(local(1, done).mismatch(local(2, done)) < 0, "a write or a read is damaged");
                planWrite(done.slot());
            } else {
                due.add(new Transfer(tokens++, done.slot(), done.length(), true));
            }
        });
    }

    @Override
    public void onWritable(Endpoint source) {
        handle(() -> {});
    }

    @Override
    public void onClosed(Endpoint source, TransportException failure) {
        handle(() -> {
            closed = true;
            cause = failure;
            require(pending.isEmpty(), "an operation never completed");
        });
    }

    private void planWrite(int slot) {
        Transfer write = new Transfer(tokens++, slot, 1 + new SplittableRandom(tokens).nextInt(SLOT), false);
        Pattern.fill(local(1, write), write.token());
        due.add(write);
    }

    private MemorySegment local(int part, Transfer transfer) {
        return memory.segment().asSlice(offset(part, transfer), transfer.length());
    }

    private static long offset(int part, Transfer transfer) {
        return (long) SLOT * (part * SLOTS + transfer.slot());
    }

    private void handle(Runnable event) {
        try {
            require(!closed, "an event came after onClosed");
            event.run();
            onEvent.run();
            if (connected && !closed && endpoint.isConnected()) {
                pump();
            }
        } catch (TransportException | IllegalStateException e) {
            // Another thread may close at any moment. Anything else is for the engine to report.
            if (endpoint.isConnected() && endpoint.worker().isOpen()) {
                throw e;
            }
        } catch (RuntimeException | AssertionError e) {
            violation = violation == null ? e : violation;
            throw e;
        }
    }

    /// Messages keep in step with the transfers, so that both are in flight at every point.
    private void pump() {
        while (!due.isEmpty() && start(due.element())) {
            pending.add(due.remove());
        }
        while (sent < MESSAGES
                && sent < 8 + 4 * completed
                && endpoint.send(MemorySegment.ofArray(sent == 0 ? key : Pattern.numbered(sent, LARGEST_MESSAGE)))) {
            sent++;
        }
        if (dialer && sent == MESSAGES) {
            endpoint.close();
        }
    }

    private boolean start(Transfer next) {
        return next.read()
                ? endpoint.read(memory, offset(2, next), remote, offset(0, next), next.length(), next.token())
                : endpoint.write(memory, offset(1, next), remote, offset(0, next), next.length(), next.token());
    }

    private static void require(boolean rule, String breach) {
        if (!rule) {
            throw new AssertionError(breach);
        }
    }
}
