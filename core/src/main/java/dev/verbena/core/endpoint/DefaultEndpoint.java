package dev.verbena.core.endpoint;

import static java.util.Objects.requireNonNull;

import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.TransportException;
import dev.verbena.Worker;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.rma.DefaultRemoteRegion;
import dev.verbena.core.rma.Operation;
import dev.verbena.core.rma.OperationQueue;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Link;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// The endpoint: checks what the user asks of a session.
public final class DefaultEndpoint implements Endpoint {
    private final Session session;
    private final DefaultWorker loop;
    private final ThreadGuard guard;
    private final EndpointCounters counters;
    private @Nullable Link messages;

    /// Set by whichever thread closes, so that its next call throws.
    private volatile boolean refusing;

    private @Nullable TransportException cause;

    DefaultEndpoint(Session session, DefaultWorker loop) {
        this.session = session;
        this.loop = loop;
        guard = loop.guard;
        counters = session.counters;
    }

    void opened(Link messageLink) {
        messages = messageLink;
    }

    void refuseWork(@Nullable TransportException failure) {
        if (failure != null) {
            cause = failure;
        }
        refusing = true;
    }

    @Override
    public Worker worker() {
        return loop;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return session.remoteAddress;
    }

    @Override
    public InetSocketAddress localAddress() {
        return established().localAddress();
    }

    @Override
    public boolean isConnected() {
        return session.isOpen() && !refusing;
    }

    @Override
    public List<Lane> lanes() {
        Established parts = session.established();
        return parts == null ? List.of() : parts.chosen().lanes();
    }

    @Override
    public Lane lane(Lane.Role role) {
        return established().chosen().lanes().stream()
                .filter(lane -> lane.role() == role)
                .findFirst()
                .orElseThrow();
    }

    @Override
    public Map<String, String> passedOver() {
        Established parts = session.established();
        return parts == null ? Map.of() : parts.chosen().passedOver();
    }

    @Override
    public int maxMessageSize() {
        return Link.MAX_MESSAGE_SIZE;
    }

    @Override
    public boolean hasAtomics() {
        return established().chosen().memory().hasAtomics();
    }

    @Override
    public boolean needsPeerProgress() {
        return established().chosen().memory().needsPeerProgress();
    }

    @Override
    public boolean send(MemorySegment message) {
        checkSize(message.byteSize());
        return send(message, 0, 0, message, 0, (int) message.byteSize());
    }

    @Override
    public boolean send(byte[] message) {
        return send(MemorySegment.ofArray(message));
    }

    @Override
    public boolean send(MemorySegment source, long offset, int length) {
        return send(source, 0, 0, source, offset, length);
    }

    @Override
    public boolean send(
            MemorySegment header,
            long headerOffset,
            int headerLength,
            MemorySegment payload,
            long payloadOffset,
            int payloadLength) {
        Objects.checkFromIndexSize(headerOffset, headerLength, header.byteSize());
        Objects.checkFromIndexSize(payloadOffset, payloadLength, payload.byteSize());
        checkSize((long) headerLength + payloadLength);
        Turn turn = guard.enter();
        try {
            if (mayStart()
                    && requireNonNull(messages)
                            .send(header, headerOffset, headerLength, payload, payloadOffset, payloadLength)) {
                counters.messagesSent++;
                counters.bytesSent += headerLength + payloadLength;
                return true;
            }
            return noRoom();
        } finally {
            turn.exit();
        }
    }

    @Override
    public void push() {
        Turn turn = guard.enter();
        try {
            if (session.isOpen()) {
                session.flushNow();
            }
        } finally {
            turn.exit();
        }
    }

    @Override
    public Counters counters() {
        return counters.snapshot();
    }

    @Override
    public RemoteRegion remote(byte[] key) {
        Turn turn = guard.enter();
        try {
            requireAccepting();
            return established().imports().open(key);
        } finally {
            turn.exit();
        }
    }

    @Override
    public boolean read(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token) {
        return transfer(
                Transfer.Kind.READ,
                (LocalRegion) local,
                localOffset,
                (DefaultRemoteRegion) remote,
                remoteOffset,
                length,
                token);
    }

    @Override
    public boolean write(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token) {
        return transfer(
                Transfer.Kind.WRITE,
                (LocalRegion) local,
                localOffset,
                (DefaultRemoteRegion) remote,
                remoteOffset,
                length,
                token);
    }

    @Override
    public boolean fetchAndAdd(RemoteRegion remote, long offset, long delta, long token) {
        return atomic(Transfer.Kind.FETCH_AND_ADD, (DefaultRemoteRegion) remote, offset, 0, delta, token);
    }

    @Override
    public boolean compareAndSwap(RemoteRegion remote, long offset, long expected, long replacement, long token) {
        return atomic(
                Transfer.Kind.COMPARE_AND_SWAP, (DefaultRemoteRegion) remote, offset, expected, replacement, token);
    }

    @Override
    public boolean flush(long token) {
        Turn turn = guard.enter();
        try {
            OperationQueue queue = queueWithRoom();
            if (queue == null) {
                return noRoom();
            }
            queue.submit(queue.prepare(token));
            return true;
        } finally {
            turn.exit();
        }
    }

    @Override
    public void pause() {
        setPaused(true);
    }

    @Override
    public void resume() {
        setPaused(false);
    }

    @Override
    public void close() {
        refusing = true;
        loop.runOrPost(session::beginClose);
    }

    @Override
    public void abort() {
        refusing = true;
        loop.runOrPost(() -> session.fail(new TransportException(TransportException.Kind.CANCELLED, "it was aborted")));
    }

    @Override
    public String toString() {
        return "endpoint to " + Failures.show(session.remoteAddress) + " " + lanes();
    }

    private boolean transfer(
            Transfer.Kind kind,
            LocalRegion local,
            long localOffset,
            DefaultRemoteRegion remote,
            long remoteOffset,
            long length,
            long token) {
        if (!local.belongsTo(loop.fabric.shares)) {
            throw new IllegalArgumentException("the region is another fabric's; allocate it from this endpoint's");
        }
        Objects.checkFromIndexSize(localOffset, length, local.size());
        Turn turn = guard.enter();
        try {
            remote.check(session, kind, remoteOffset, length);
            if (local.gpu() != null
                    && !local.suits(established().chosen().memory().device())) {
                throw new UnsupportedOperationException(lane(Lane.Role.MEMORY).transport()
                        + " cannot reach a GPU's memory; use verbs, mlx5 or gga, or copy it to the host");
            }
            OperationQueue queue = queueWithRoom();
            if (queue == null) {
                return noRoom();
            }
            Operation operation = queue.prepare(token).aim(kind, remote, remoteOffset, length);
            operation.region = local;
            operation.localOffset = localOffset;
            queue.submit(operation);
            return true;
        } finally {
            turn.exit();
        }
    }

    private boolean atomic(
            Transfer.Kind kind, DefaultRemoteRegion remote, long offset, long expected, long operand, long token) {
        Turn turn = guard.enter();
        try {
            if (!hasAtomics()) {
                throw new UnsupportedOperationException(
                        lane(Lane.Role.MEMORY).transport() + " has no atomics; ask hasAtomics() first");
            }
            remote.check(session, kind, offset, Long.BYTES);
            OperationQueue queue = queueWithRoom();
            if (queue == null) {
                return noRoom();
            }
            Operation operation = queue.prepare(token).aim(kind, remote, offset, Long.BYTES);
            operation.expected = expected;
            operation.operand = operand;
            queue.submit(operation);
            return true;
        } finally {
            turn.exit();
        }
    }

    private void setPaused(boolean paused) {
        Turn turn = guard.enter();
        try {
            session.setPaused(paused);
        } finally {
            turn.exit();
        }
    }

    private @Nullable OperationQueue queueWithRoom() {
        return mayStart() && !established().operations().isFull()
                ? established().operations()
                : null;
    }

    private boolean mayStart() {
        requireAccepting();
        return session.isOpen();
    }

    private void requireAccepting() {
        if (refusing) {
            throw cause != null
                    ? new TransportException(cause.kind(), Failures.reason(cause), cause)
                    : new TransportException(TransportException.Kind.CANCELLED, "the " + this + " is closed");
        }
    }

    private boolean noRoom() {
        counters.refusals++;
        session.wantRoom();
        return false;
    }

    private Established established() {
        Established parts = session.established();
        if (parts == null) {
            throw new IllegalStateException("the endpoint has not connected; wait for onConnected");
        }
        return parts;
    }

    private static void checkSize(long length) {
        if (length > Link.MAX_MESSAGE_SIZE) {
            throw new IllegalArgumentException("a message of " + length + " bytes is over the limit of "
                    + Link.MAX_MESSAGE_SIZE + "; move large data with read or write");
        }
    }
}
