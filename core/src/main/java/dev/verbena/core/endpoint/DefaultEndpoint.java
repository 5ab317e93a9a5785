package dev.verbena.core.endpoint;

import dev.verbena.Claim;
import dev.verbena.Completion;
import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.Worker;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.large.LargeFormat;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.rma.RemoteMemory;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.core.worker.Job;
import dev.verbena.core.worker.Timers;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.Transfer;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/// One connection's life, from its handshake to `onClosed`.
///
/// Events only change state and schedule the endpoint. Teardown, and every callback but `onConnected` and
/// `onMessage`, waits for [#service], so nothing is freed under a caller's feet.
public final class DefaultEndpoint extends Job implements Endpoint, RemoteMemory.Owner, Timers.Timed {
    private enum State {
        CONNECTING,
        OPEN,
        /// Nothing new is accepted, and what was accepted is finishing.
        CLOSING,
        /// The peer has gone, and only a backlog is left.
        LINGERING,
        ENDING,
        CLOSED
    }

    final DefaultWorker worker;
    final EndpointCounters counters = new EndpointCounters();
    final CloseHandshake closeHandshake = new CloseHandshake();
    final Deadlines deadlines;
    final Links links;
    final Inbox inbox;

    private final Outbox outbox;
    private final EndpointHandler handler;
    private final InetSocketAddress remoteAddress;
    private final Failure failure = new Failure();
    private State state = State.CONNECTING;
    private @Nullable InetSocketAddress localAddress;
    private @Nullable RemoteMemory memory;
    private @Nullable TransportException cause;
    private @Nullable EndpointLimit admittedBy;
    private boolean paused;
    private boolean closedHere;
    private boolean watched;
    private boolean wantsRoom;
    private boolean roomSeen;

    DefaultEndpoint(DefaultWorker worker, InetSocketAddress remoteAddress, EndpointHandler handler, boolean initiator) {
        this.worker = worker;
        this.remoteAddress = remoteAddress;
        this.handler = handler;
        deadlines = new Deadlines(worker.settings, worker.timers);
        links = new Links(this, initiator);
        inbox = new Inbox(this, handler);
        outbox = new Outbox(this, worker.guard);
        worker.endpoints.add(this);
    }

    @Override
    public Worker worker() {
        return worker;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    @Override
    public InetSocketAddress localAddress() {
        return connected(localAddress);
    }

    @Override
    public boolean isConnected() {
        return isOpen() && !outbox.refusing;
    }

    @Override
    public List<Lane> lanes() {
        return memory == null ? List.of() : memory.rails.lanes();
    }

    @Override
    public Lane lane(Lane.Role role) {
        return memory().rails.lanes().stream()
                .filter(lane -> lane.role() == role)
                .findFirst()
                .orElseThrow();
    }

    @Override
    public Map<String, String> passedOver() {
        ChosenLinks chosen = links.chosen();
        return chosen == null ? Map.of() : chosen.passedOver();
    }

    @Override
    public Counters counters() {
        RemoteMemory opened = memory;
        return counters.snapshot(outbox.writer(), bytes -> opened == null ? List.of() : opened.rails.counters(bytes));
    }

    @Override
    public int maxMessageSize() {
        return outbox.limit;
    }

    @Override
    public boolean hasAtomics() {
        return memory().rails.hasAtomics();
    }

    @Override
    public boolean needsPeerProgress() {
        return memory().rails.needsPeerProgress();
    }

    @Override
    public boolean send(MemorySegment message) {
        return Outbox.isSmall(message.byteSize())
                ? outbox.send(message, 0, (int) message.byteSize())
                : outbox.sendLarge(MemorySegment.NULL, message);
    }

    @Override
    public boolean send(byte[] message) {
        return Outbox.isSmall(message.length) ? outbox.send(message) : send(MemorySegment.ofArray(message));
    }

    @Override
    public boolean send(MemorySegment source, long offset, int length) {
        Objects.checkFromIndexSize(offset, length, source.byteSize());
        return Outbox.isSmall(length) ? outbox.send(source, offset, length) : send(source.asSlice(offset, length));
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
        return Outbox.isSmall((long) headerLength + payloadLength)
                ? outbox.send(header, headerOffset, headerLength, payload, payloadOffset, payloadLength)
                : outbox.sendLarge(
                        header.asSlice(headerOffset, headerLength), payload.asSlice(payloadOffset, payloadLength));
    }

    @Override
    public boolean send(Region source, long offset, int length, long token) {
        return outbox.send((LocalRegion) source, offset, length, token);
    }

    @Override
    public void receiveInto(Region target, long offset) {
        Turn turn = worker.guard.enter();
        try {
            inbox.large().receiveInto((LocalRegion) target, offset);
        } finally {
            turn.exit();
        }
    }

    @Override
    public @Nullable Claim claim(int capacity) {
        return outbox.claim(Outbox.checkCapacity(capacity));
    }

    /// As [dev.verbena.spi.MessageLink#gathers].
    public boolean gathers() {
        return outbox.gathers();
    }

    /// As [dev.verbena.spi.MessageLink#sendEach], for messages that are neither empty nor over the default limit.
    public int sendEach(MemorySegment[] messages, int count) {
        return outbox.sendEach(messages, count);
    }

    @Override
    public void push() {
        Turn turn = worker.guard.enter();
        try {
            requireUnclaimed();
            try {
                if (isOpen()) {
                    links.flush();
                }
            } catch (Throwable thrown) {
                fail(thrown);
            }
        } finally {
            turn.exit();
        }
    }

    @Override
    public RemoteRegion remote(byte[] key) {
        Turn turn = worker.guard.enter();
        try {
            requireAccepting();
            return memory().open(key);
        } finally {
            turn.exit();
        }
    }

    @Override
    public boolean read(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token) {
        return RemoteMemory.of(remote, this)
                .transfer(Transfer.Kind.READ, local, localOffset, remote, remoteOffset, length, token);
    }

    @Override
    public boolean write(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, long token) {
        return RemoteMemory.of(remote, this)
                .transfer(Transfer.Kind.WRITE, local, localOffset, remote, remoteOffset, length, token);
    }

    @Override
    public boolean fetchAndAdd(RemoteRegion remote, long offset, long delta, long token) {
        return memory().atomic(Transfer.Kind.FETCH_AND_ADD, remote, offset, 0, delta, token);
    }

    @Override
    public boolean compareAndSwap(RemoteRegion remote, long offset, long expected, long replacement, long token) {
        return memory().atomic(Transfer.Kind.COMPARE_AND_SWAP, remote, offset, expected, replacement, token);
    }

    @Override
    public boolean flush(long token) {
        Turn turn = worker.guard.enter();
        try {
            return mayStart() ? memory().flush(token) : noRoom();
        } finally {
            turn.exit();
        }
    }

    @Override
    public boolean holdUntil(BooleanSupplier condition, long token) {
        return memory().holdUntil(condition, token);
    }

    @Override
    public Route route(Region local, RemoteRegion remote) {
        return RemoteMemory.of(remote, this).route(local, remote);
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
        outbox.refusing = true;
        worker.runOrPost(this::beginClose);
    }

    @Override
    public void abort() {
        outbox.refusing = true;
        worker.runOrPost(() -> fail(new TransportException(Kind.CANCELLED, "it was aborted")));
    }

    @Override
    public String toString() {
        return "endpoint to " + Failures.show(remoteAddress) + " " + lanes();
    }

    @Override
    public boolean mayStart() {
        requireUnclaimed();
        requireAccepting();
        return isOpen();
    }

    @Override
    public boolean noRoom() {
        counters.refusals++;
        wantsRoom = true;
        return false;
    }

    @Override
    public void sendControl(int type, int argument, Encoder body) {
        try {
            links.sendControl(type, argument, body);
        } catch (Throwable thrown) {
            fail(thrown);
        }
    }

    @Override
    public void completed(Completion completion) {
        try {
            handler.onCompletion(this, completion);
        } catch (Throwable thrown) {
            handlerThrew(Failure.Callback.COMPLETION, thrown);
        }
        handlerReturned();
        roomMayExist();
    }

    @Override
    public void messageRead(@Nullable TransportException failure) {
        if (failure != null) {
            fail(Failures.prefixed("a large message could not be read", failure));
        } else if (inbox.large().onRead()) {
            sendControl(Frames.MESSAGE_TAKEN, 0, new Encoder());
        }
        roomMayExist();
        schedule();
    }

    @Override
    public void discard(Link link) {
        links.discard(link);
    }

    @Override
    public void lostRail(Lane lane, String reason) {
        worker.reports.lostRail(this, lane, reason);
    }

    @Override
    public void schedule() {
        if (state != State.CLOSED) {
            worker.schedule(this);
        }
    }

    @Override
    public void watch() {
        if (!watched) {
            worker.timers.watch(this);
            watched = true;
        }
    }

    /// Ends the endpoint at its next service. It allocates nothing, since the cause may be that the heap is full.
    @Override
    public void fail(Throwable thrown) {
        if (state.compareTo(State.ENDING) < 0) {
            failure.set(thrown, Failure.Callback.NONE);
            enter(State.ENDING);
        }
    }

    @Override
    protected void beginClose() {
        closedHere = true;
        outbox.refusing = true;
        paused = false;
        if (state == State.OPEN) {
            startClosing();
        } else {
            enter(state == State.CONNECTING ? State.ENDING : state);
        }
    }

    @Override
    protected void dropClaim() {
        if (outbox.isClaimed()) {
            outbox.abandonClaim();
            fail(new TransportException(Kind.HANDLER, "a claim was left open; commit or close it in the same call"));
        }
    }

    @Override
    protected void service() {
        try {
            worker.dropClaims();
            if (state == State.CONNECTING) {
                links.handshake().advance();
            }
            inbox.drain();
            if (state == State.OPEN || state == State.CLOSING) {
                advance();
            } else if (state == State.CONNECTING) {
                links.flushNow();
            } else if (state == State.LINGERING && !links.isReleased()) {
                release(failure.explain());
            }
        } catch (Throwable thrown) {
            fail(thrown);
        }
        if (state == State.ENDING
                || (state == State.LINGERING
                        && (inbox.isEmpty() || inbox.needsPeer() || (paused && failure.isSet())))) {
            end();
        }
    }

    @Override
    public boolean tick(long elapsedNanos) {
        boolean again = false;
        try {
            if (!links.isReleased() && state != State.ENDING) {
                again = links.socket().tick(elapsedNanos);
                again |= deadlines.tick(elapsedNanos, memory == null ? null : memory.operations);
            }
            if (state == State.CONNECTING) {
                links.handshake().tick();
            }
        } catch (Throwable thrown) {
            fail(thrown);
        }
        watched = again;
        return again;
    }

    /// Counts this endpoint against the fabric's limit on endpoints, or throws a failure of the given kind if the limit
    /// has been reached.
    void admit(EndpointLimit limit, Kind refusal) {
        limit.enter(refusal);
        admittedBy = limit;
    }

    void open(ChosenLinks chosen, long handshakeNanos) {
        localAddress = links.localAddress();
        memory = new RemoteMemory(this, worker, chosen, counters);
        outbox.open(chosen.messages());
        deadlines.clear();
        enter(State.OPEN);
        roomMayExist();
        worker.reports.connected(this, links.isInitiator(), handshakeNanos);
        try {
            handler.onConnected(this);
        } catch (Throwable thrown) {
            handlerThrew(Failure.Callback.CONNECTED, thrown);
        }
        handlerReturned();
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    RemoteMemory memory() {
        return connected(memory);
    }

    void requireAccepting() {
        if (outbox.refusing) {
            throw cause != null
                    ? new TransportException(cause.kind(), Failures.reason(cause), cause)
                    : new TransportException(Kind.CANCELLED, "the " + this + " is closed");
        }
    }

    void roomMayExist() {
        roomSeen = wantsRoom;
        if (wantsRoom || outbox.isWriting() || (memory != null && memory.operations.hasUnposted())) {
            schedule();
        }
    }

    void handlerThrew(Failure.Callback method, Throwable thrown) {
        if (state.compareTo(State.ENDING) < 0) {
            failure.set(thrown, method);
            enter(State.ENDING);
        } else {
            Failure.logLate(method, thrown);
        }
    }

    void handlerReturned() {
        worker.countWork();
        worker.dropClaims();
    }

    void socketEnded(TransportException reason) {
        if (closeHandshake.isComplete()) {
            schedule();
        } else {
            peerLost(reason);
        }
    }

    void onControl(int type, int argument, Decoder body) {
        schedule();
        if (type == Frames.ABORT) {
            peerLost(links.causeOfAbort(argument, body));
        } else if (state == State.CONNECTING && type == Frames.MESSAGE_LIMIT) {
            outbox.limit = Math.max(argument, LargeFormat.LARGEST_SMALL);
        } else if (state == State.CONNECTING) {
            links.handshake().onFrame(type, argument, body);
            if (type == Frames.WELCOME) {
                links.tellMessageLimit();
            }
        } else if (state != State.ENDING) {
            switch (type) {
                case Frames.GOODBYE -> closeHandshake.onGoodbye(body);
                case Frames.MESSAGE_TAKEN -> outbox.onTaken();
                case Frames.DONE -> closeHandshake.onDone();
                case Frames.ANSWER,
                        Frames.PROVED,
                        Frames.DECLINE,
                        Frames.ECHO -> {} // Late news of an abandoned attempt.
                default -> memory().onFrame(type, argument, body);
            }
        }
    }

    /// Handles the loss of the peer. Unless the endpoint is paused, messages that have already arrived are delivered
    /// before the failure is reported.
    private void peerLost(TransportException reason) {
        if ((state == State.OPEN || state == State.CLOSING) && !paused && !inbox.isEmpty()) {
            failure.set(reason, Failure.Callback.NONE);
            enter(State.LINGERING);
        } else if (state != State.LINGERING) {
            fail(reason);
        }
    }

    private void enter(State next) {
        state = next;
        inbox.hold(paused || next == State.CONNECTING || next.compareTo(State.ENDING) >= 0);
        if (next != State.OPEN) {
            outbox.shut();
        }
        schedule();
    }

    private void setPaused(boolean wanted) {
        Turn turn = worker.guard.enter();
        try {
            paused = wanted && !closedHere;
            enter(state);
        } finally {
            turn.exit();
        }
    }

    private void advance() {
        memory().advance();
        inbox.startRead();
        outbox.advance();
        // A handler that is only behind may still answer the messages that it has yet to see.
        if (state == State.OPEN
                && (paused || inbox.isEmpty())
                && closeHandshake.peerHasFinished(counters.messagesReceived)) {
            startClosing();
            // `onClosed` waits for a paused inbox, and a sender must not wait for room meanwhile.
            if (wantsRoom && !inbox.isEmpty()) {
                reportWritable();
            }
        }
        if (state == State.OPEN && wantsRoom && roomSeen) {
            wantsRoom = false;
            roomSeen = false;
            reportWritable();
        }
        if (state == State.CLOSING && memory().operations.isEmpty() && outbox.isEmpty()) {
            closeHandshake.advance(links.socket(), outbox.writer().messages(), counters.messagesReceived);
            // Send GOODBYE before the credit that closing has freed. If the credit came first, the peer would take it
            // as room for more messages.
            links.flushNow();
        }
        if (state == State.ENDING) {
            return;
        }
        links.flush();
        if (state == State.CLOSING
                && closeHandshake.isComplete()
                && links.writer().isEmpty()) {
            enter(State.LINGERING);
            deadlines.clear();
            release(null);
        }
    }

    private void reportWritable() {
        try {
            handler.onWritable(this);
        } catch (Throwable thrown) {
            handlerThrew(Failure.Callback.WRITABLE, thrown);
        }
        handlerReturned();
    }

    private void startClosing() {
        try {
            enter(State.CLOSING);
            links.socket().setUrgent(true);
            deadlines.startClosing();
            watch();
        } catch (Throwable thrown) {
            fail(thrown);
        }
    }

    private void release(@Nullable TransportException reason) {
        links.release(reason);
        if (memory != null) {
            memory.release(closeHandshake.peerSaidGoodbye() && !links.isStuck());
        }
    }

    /// Each step can be repeated, so that after an error the next poll goes on with it.
    private void end() {
        enter(State.ENDING);
        TransportException reason = failure.explain();
        release(reason);
        if (reason != null) {
            String peer = Failures.show(remoteAddress);
            String connecting = links.isInitiator() ? "could not connect to " : "could not accept ";
            cause = Failures.prefixed(memory == null ? connecting + peer : "lost the connection to " + peer, reason);
            if (memory != null) {
                memory.operations.cancelAll(cause, links.isStuck());
            }
        }
        inbox.discard();
        outbox.discard(cause);
        worker.reports.ended(this, cause);
        worker.endpoints.remove(this);
        state = State.CLOSED;
        outbox.refusing = true;
        if (admittedBy != null) {
            admittedBy.leave();
        }
        try {
            handler.onClosed(this, cause);
        } catch (Throwable thrown) {
            handlerThrew(Failure.Callback.CLOSED, thrown);
        }
        handlerReturned();
    }

    private void requireUnclaimed() {
        if (outbox.isClaimed()) {
            throw new IllegalStateException("the endpoint has an open claim; commit or close it first");
        }
    }

    private static <T> T connected(@Nullable T part) {
        if (part == null) {
            throw new IllegalStateException("the endpoint has not connected; wait for onConnected");
        }
        return part;
    }
}
