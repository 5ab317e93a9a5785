package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.EADDRNOTAVAIL;
import static dev.verbena.ffi.libc.Errno.ENODEV;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_OPTION_ID;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_OPTION_ID_ACK_TIMEOUT;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_OPTION_ID_AFONLY;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_OPTION_ID_REUSEADDR;
import static dev.verbena.verbs.binding.Rdmacm.RDMA_OPTION_ID_TOS;

import dev.verbena.ffi.CBytes;
import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.libc.SocketAddresses;
import dev.verbena.verbs.binding.Rdmacm;
import dev.verbena.verbs.binding.Rdmacm.rdma_cm_id;
import dev.verbena.verbs.binding.VerbsStructs.ibv_qp_attr;
import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Context;
import dev.verbena.verbs.internal.LibraryQueues;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;

/// One end of a connection, or a listener. Thread-safe. No method waits for the peer: results come to its
/// channel. It closes with that channel.
public final class CmId implements AutoCloseable {
    final QueuePair.Type type;

    private final long id;
    private final Lifetime lifetime = new Lifetime("identifier", this::destroy);

    /// Guarded by [ConnectionManager#LOCK]. We hold a reference to it.
    private CmChannel channel;

    /// The caller holds the lock, and a reference to the channel.
    CmId(CmChannel channel, long id, QueuePair.Type type) {
        this.channel = channel;
        this.id = id;
        this.type = type;
        channel.lifetime.retainAgain();
        channel.ids.put(id, this);
    }

    /// Binds to a local address. Port 0 takes a free one.
    ///
    /// @throws VerbsException listing the usable addresses, if no RDMA device has this one
    public void bind(InetSocketAddress address) {
        long status = locked(scratch -> Calls.attempt(Rdmacm.rdma_bind_addr, id, encode(scratch, address)));
        if (status != 0) {
            boolean noDevice = status == -ENODEV || status == -EADDRNOTAVAIL;
            throw Calls.failure(
                    "rdma_bind_addr(" + address + ")", status, noDevice ? ConnectionManager.usableAddresses() : "");
        }
    }

    /// Listens, after [#bind]. Clients come as `CONNECT_REQUEST`.
    public void listen(int backlog) {
        run(Rdmacm.rdma_listen, id, backlog);
    }

    /// Finds the device that reaches a peer. `ADDRESS_RESOLVED` or `ADDRESS_ERROR` follows.
    public void resolveAddress(InetSocketAddress peer, Duration timeout) {
        long status = locked(
                scratch -> Calls.attempt(Rdmacm.rdma_resolve_addr, id, 0, encode(scratch, peer), millis(timeout)));
        if (status != 0) {
            throw Calls.failure("rdma_resolve_addr(" + peer + ")", status, ConnectionManager.usableAddresses());
        }
    }

    /// Finds the path to the peer. `ROUTE_RESOLVED` or `ROUTE_ERROR` follows.
    public void resolveRoute(Duration timeout) {
        // The library dereferences the device without asking whether there is one.
        var _ = context();
        run(Rdmacm.rdma_resolve_route, id, millis(timeout));
    }

    /// Returns the device to open this connection's domain and queues on. See [ConnectionManager#devices].
    ///
    /// @throws IllegalStateException until the address is resolved, or bound to one device
    public VerbsDevice device() {
        return lifetime.holding(() -> ConnectionManager.deviceOf(context()));
    }

    /// Returns the port of the [#device], which counts from 1. [#localAddress] has the IP port.
    public int port() {
        var _ = context();
        return (int) locked(_ -> rdma_cm_id.port_num.get(id));
    }

    public Optional<InetSocketAddress> localAddress() {
        return address(rdma_cm_id.route$addr$src_storage, Rdmacm.rdma_get_src_port);
    }

    public Optional<InetSocketAddress> remoteAddress() {
        return address(rdma_cm_id.route$addr$dst_storage, Rdmacm.rdma_get_dst_port);
    }

    /// Opens a queue pair that the connection manager moves through its states. It closes with this.
    public QueuePair openQueuePair(QueuePair.Builder options) {
        if (options.type != type || options.extended || options.domain.device.context != context()) {
            throw new IllegalArgumentException("this identifier needs a plain " + type
                    + " queue pair on its own device(); for an extended one, use ownQueuePair");
        }
        return lifetime.holding(() -> {
            QueuePair pair = options.open(described -> new LibraryQueues(new Context(context()))
                    .openQueuePair(
                            described,
                            attributes -> locked(_ -> {
                                Calls.run(Rdmacm.rdma_create_qp, id, options.domain.domain, attributes);
                                return rdma_cm_id.qp.get(id);
                            }),
                            _ -> {
                                synchronized (ConnectionManager.LOCK) {
                                    Rdmacm.rdma_destroy_qp.call(id);
                                }
                            }));
            pair.confined.lifetime.dependOn(lifetime, pair::close);
            return pair;
        });
    }

    /// Returns the attributes that move the caller's own queue pair to a state. On UD, ask only for `INIT`.
    public QueuePairAttributes attributesFor(QueuePair.State state) {
        try (Scratch scratch = new Scratch()) {
            long attributes = scratch.allocate(ibv_qp_attr.ROOM);
            long mask = scratch.int32(0);
            ibv_qp_attr.qp_state.set(attributes, state.code);
            run(Rdmacm.rdma_init_qp_attr, id, attributes, mask);
            return QueuePairAttributes.read(attributes, RawMemory.getInt(mask));
        }
    }

    /// Connects, after the route is resolved. `ESTABLISHED` follows, or `CONNECT_RESPONSE` for the caller's
    /// own queue pair, or an error.
    public void connect(ConnectionParameters parameters) {
        answer(Rdmacm.rdma_connect, parameters, type == QueuePair.Type.RC ? 56 : 180);
    }

    /// Accepts the request that this identifier came with. On RC, `ESTABLISHED` follows.
    public void accept(ConnectionParameters parameters) {
        answer(Rdmacm.rdma_accept, parameters, type == QueuePair.Type.RC ? 196 : 136);
    }

    /// Refuses the request that this identifier came with. It must still be closed.
    public void reject(byte[] privateData) {
        int length = Calls.inRange(
                "the private data's length", privateData.length, 0, type == QueuePair.Type.RC ? 148 : 136);
        try (Scratch scratch = new Scratch()) {
            run(Rdmacm.rdma_reject, id, scratch.bytes(privateData), length);
        }
    }

    /// Finishes connecting, after `CONNECT_RESPONSE`, once the caller's own queue pair is ready to send.
    public void establish() {
        run(Rdmacm.rdma_establish, id);
    }

    /// Disconnects, and flushes a queue pair from [#openQueuePair]. Both sides get `DISCONNECTED`.
    ///
    /// Both sides must call it: the one that is told calls it in answer. Until then that side's queue pair is not
    /// flushed, and the first side's event waits for a timeout.
    public void disconnect() {
        var _ = context();
        run(Rdmacm.rdma_disconnect, id);
    }

    /// Sends this identifier's events, even those already waiting, to another channel.
    public void migrate(CmChannel target) {
        target.lifetime.retain();
        // The channel to release at the end: the old one if the migration succeeds, and the target if it fails.
        CmChannel[] spare = {target};
        try {
            locked(_ -> {
                target.lifetime.requireOpen();
                Calls.run(Rdmacm.rdma_migrate_id, id, target.channel);
                channel.ids.remove(id);
                target.ids.put(id, this);
                spare[0] = channel;
                channel = target;
                return 0;
            });
        } finally {
            spare[0].lifetime.release();
        }
    }

    /// Sets the IP type of service, before the route is resolved.
    public void setTypeOfService(int type) {
        setOption(RDMA_OPTION_ID_TOS, Calls.inRange("a type of service", type, 0, 255), Byte.BYTES);
    }

    /// Lets other identifiers bind the same address, before [#bind].
    public void setReuseAddress(boolean reuse) {
        setOption(RDMA_OPTION_ID_REUSEADDR, reuse ? 1 : 0, Integer.BYTES);
    }

    /// Keeps an IPv6 listener from taking IPv4 clients.
    public void setIpv6Only(boolean only) {
        setOption(RDMA_OPTION_ID_AFONLY, only ? 1 : 0, Integer.BYTES);
    }

    /// Sets the queue pair's [QueuePairAttributes#ackTimeout], before connecting.
    public void setAckTimeout(int exponent) {
        setOption(RDMA_OPTION_ID_ACK_TIMEOUT, Calls.inRange("a timeout's exponent", exponent, 0, 31), Byte.BYTES);
    }

    /// Offers ECE options for the caller's own queue pair, before `connect` or `accept`.
    public void setEce(Ece offer) {
        locked(_ -> Calls.exchange(Rdmacm.rdma_set_local_ece, id, offer).options());
    }

    /// Returns the peer's ECE options for the caller's own queue pair, after its request or response.
    public Ece remoteEce() {
        return lifetime.holding(() -> {
            synchronized (ConnectionManager.LOCK) {
                return Calls.exchange(Rdmacm.rdma_get_remote_ece, id, new Ece(0, 0));
            }
        });
    }

    /// Closes the identifier with its queue pair. A peer that is still connected gets `DISCONNECTED`.
    @Override
    public void close() {
        lifetime.close();
    }

    /// The library dereferences the device and the queue pair without asking whether there are any.
    private void answer(CFunction function, ConnectionParameters parameters, int mostData) {
        var _ = context();
        locked(scratch -> {
            if ((rdma_cm_id.qp.get(id) != 0) == parameters.hasOwnPair()) {
                throw new IllegalStateException(
                        "a connection needs one queue pair: from openQueuePair, or from ownQueuePair");
            }
            Calls.run(function, id, parameters.toNative(scratch, mostData));
            return 0;
        });
    }

    private void setOption(int name, int value, int size) {
        try (Scratch scratch = new Scratch()) {
            run(Rdmacm.rdma_set_option, id, RDMA_OPTION_ID, name, scratch.int32(value), size);
        }
    }

    private long context() {
        long context = locked(_ -> rdma_cm_id.verbs.get(id));
        if (context == 0) {
            throw new IllegalStateException("the identifier has no device yet; wait for ADDRESS_RESOLVED");
        }
        return context;
    }

    private Optional<InetSocketAddress> address(CBytes storage, CFunction portOf) {
        return lifetime.holding(() -> {
            synchronized (ConnectionManager.LOCK) {
                int port = Short.toUnsignedInt(Short.reverseBytes((short) portOf.call(id)));
                return Optional.ofNullable(SocketAddresses.decode(storage.in(id)))
                        .map(found -> new InetSocketAddress(found.getAddress(), port));
            }
        });
    }

    private void run(CFunction function, long... arguments) {
        Calls.check(function.prototype().name(), locked(_ -> Calls.attempt(function, arguments)));
    }

    private long locked(ToLongFunction<Scratch> call) {
        try (Scratch scratch = new Scratch()) {
            return lifetime.holding(() -> {
                synchronized (ConnectionManager.LOCK) {
                    return call.applyAsLong(scratch);
                }
            });
        }
    }

    private void destroy() {
        CmChannel last;
        synchronized (ConnectionManager.LOCK) {
            last = channel;
            last.ids.remove(id);
            Calls.run(Rdmacm.rdma_destroy_id, id);
        }
        last.lifetime.release();
    }

    private static long encode(Scratch scratch, InetSocketAddress address) {
        if (address.isUnresolved()) {
            throw new IllegalArgumentException("the host " + address.getHostString() + " is unknown");
        }
        return scratch.bytes(SocketAddresses.encode(address));
    }

    private static int millis(Duration timeout) {
        return Math.clamp(TimeUnit.MILLISECONDS.convert(timeout), 1, Integer.MAX_VALUE);
    }
}
