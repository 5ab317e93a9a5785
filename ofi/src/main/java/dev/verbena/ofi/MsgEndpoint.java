package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ENOTCONN;
import static dev.verbena.ofi.binding.Constants.FI_ADDR_UNSPEC;

import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Tables.fi_ops_cm;
import dev.verbena.ofi.binding.Tables.fid_ep;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/// A reliable endpoint that connects to one peer. Belongs to its completion queue's thread, except for
/// [#close]. It closes with either of its queues.
///
/// Receives may be posted at any time. All else waits until the event queue has given
/// [Event.Connected].
public final class MsgEndpoint extends OfiEndpoint {
    private enum State {
        IDLE,
        REQUESTED,
        CONNECTING,
        CONNECTED,
        DISCONNECTED
    }

    private final EventQueue events;
    private final boolean acceptor;

    /// The event queue's thread moves this on too.
    private final AtomicReference<State> state;

    MsgEndpoint(FabricInfo info, CompletionQueue queue, EventQueue events, long endpoint, boolean acceptor) {
        super(info, queue, endpoint);
        this.events = events;
        this.acceptor = acceptor;
        state = new AtomicReference<>(acceptor ? State.REQUESTED : State.IDLE);
        events.endpoints.put(endpoint, this);
        lifetime.dependOn(queue.lifetime, this::close);
        lifetime.dependOn(events.lifetime, this::close);
    }

    /// Starts to connect. [Event.Connected] or [Event.Failed] follows.
    ///
    /// @param listener the [destination][FabricInfo#destination] of this endpoint's info, if that has one
    /// @param privateData for the listener, perhaps empty
    public void connect(Address listener, byte[] privateData) {
        listener.requireFormat(info().addressFormat());
        // verbs 1.17 ignores the argument, and would connect to the info's destination.
        Optional<InetSocketAddress> destination = info().destination().flatMap(Address::toSocketAddress);
        if (destination.isPresent() && !destination.equals(listener.toSocketAddress())) {
            throw new IllegalArgumentException("the endpoint was opened for " + destination.get() + ", not " + listener
                    + "; discover an info with that destination");
        }
        begin(
                State.IDLE,
                "fi_connect",
                privateData,
                (scratch, table) -> fi_ops_cm.connect.call(
                        table,
                        endpoint,
                        scratch.bytes(listener.padded()),
                        scratch.bytes(privateData),
                        privateData.length));
    }

    /// Accepts the request that this endpoint was opened for. [Event.Connected] or [Event.Failed] follows.
    ///
    /// @param privateData for the connecting side, perhaps empty
    public void accept(byte[] privateData) {
        begin(
                State.REQUESTED,
                "fi_accept",
                privateData,
                (scratch, table) ->
                        fi_ops_cm.accept.call(table, endpoint, scratch.bytes(privateData), privateData.length));
    }

    /// Disconnects, so that the peer gets [Event.Disconnected]. Does nothing unless connected.
    ///
    /// A provider may drop pending operations, which then complete only when the endpoint closes.
    public void disconnect() {
        whileOpen(() -> state.compareAndSet(State.CONNECTED, State.DISCONNECTED)
                ? OfiException.check("fi_shutdown", fi_ops_cm.shutdown.call(fid_ep.cm.get(endpoint), endpoint, 0))
                : 0);
    }

    public boolean send(MemoryRegion region, long offset, long length, long token) {
        return post(Call.SEND, null, region, offset, length, 0, 0, token);
    }

    /// Sends up to [FabricInfo#injectSize] bytes of any segment.
    public boolean inject(MemorySegment source, long offset, int length) {
        return inject(Call.SEND, null, source, offset, length, 0);
    }

    public boolean read(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token) {
        return transfer(Call.READ, null, region, offset, length, remote, remoteOffset, token);
    }

    /// Writes to the peer's memory. It may complete before the bytes arrive, even if the peer refuses them.
    public boolean write(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token) {
        return transfer(Call.WRITE, null, region, offset, length, remote, remoteOffset, token);
    }

    /// Writes to the peer's memory, and completes once the bytes are visible there.
    public boolean writeDelivered(
            MemoryRegion region, long offset, long length, RemoteBuffer remote, long remoteOffset, long token) {
        return transfer(Call.WRITE_DELIVERED, null, region, offset, length, remote, remoteOffset, token);
    }

    boolean isAcceptor() {
        return acceptor;
    }

    void connected() {
        state.compareAndSet(State.CONNECTING, State.CONNECTED);
        queue.endpointConnected();
    }

    void disconnected() {
        state.set(State.DISCONNECTED);
    }

    @Override
    long handleOf(@Nullable Peer peer, Call call) {
        if (call != Call.RECEIVE && state.get() != State.CONNECTED) {
            throw new OfiException(
                    ENOTCONN,
                    state.get() == State.DISCONNECTED
                            ? "the connection has ended; close this endpoint"
                            : "the endpoint is not connected yet; wait for Event.Connected");
        }
        return FI_ADDR_UNSPEC;
    }

    @Override
    void destroyed() {
        events.endpoints.remove(endpoint, this);
    }

    private void begin(State from, String function, byte[] data, BiFunction<Scratch, Long, Long> call) {
        whileOpen(() -> {
            Fids.checkConnectionData(endpoint, data);
            if (!state.compareAndSet(from, State.CONNECTING)) {
                throw new IllegalStateException(
                        "an endpoint connects once: by accept if it was opened for a request, and otherwise by connect");
            }
            try (Scratch scratch = new Scratch()) {
                return OfiException.check(function, call.apply(scratch, fid_ep.cm.get(endpoint)));
            }
        });
    }
}
