package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Completion;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.Route;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.EndpointCounters;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.memory.Key;
import dev.verbena.core.memory.LocalRegion;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.wire.Frames;
import dev.verbena.core.worker.DefaultWorker;
import dev.verbena.ffi.ThreadGuard;
import dev.verbena.ffi.ThreadGuard.Turn;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.Transfer;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/// One endpoint's reach into its peer's memory: it opens keys, and checks and queues the user's operations.
public final class RemoteMemory {
    /// The endpoint.
    public interface Owner {
        /// Returns whether an operation may start. It returns false if the endpoint is about to end, and throws if the
        /// user has already closed it or been told that it has ended.
        boolean mayStart();

        /// Notes that the user was refused, so that `onWritable` follows, and returns false.
        boolean noRoom();

        void sendControl(int type, int argument, Encoder body);

        void completed(Completion completion);

        /// Ends what [#readForMessage] began.
        void messageRead(@Nullable TransportException failure);

        void schedule();

        /// Has the endpoint start checking its stall timeout.
        void watch();

        void fail(Throwable cause);

        /// Destroys a link before the endpoint ends.
        void discard(Link link);

        void lostRail(Lane lane, String reason);
    }

    public final OperationQueue operations;
    public final Rails rails;

    /// How many keys an endpoint keeps imported, besides those that operations are using.
    private static final int KEYS_KEPT = 4096;

    final DefaultWorker worker;
    private final ThreadGuard guard;

    private final Owner owner;
    private final ShareTable shares;
    private final ChosenLinks chosen;

    private final Leases leases;
    private final IntConsumer endLeasesOn;
    private final Map<Integer, ImportedKey> byId = new HashMap<>();

    /// The key that was opened longest ago comes first.
    private final SequencedMap<ByteBuffer, ImportedKey> recent = new LinkedHashMap<>(16, 0.75f, true);

    private @Nullable StagingServer staging;
    private int nextId;

    public RemoteMemory(Owner owner, DefaultWorker worker, ChosenLinks chosen, EndpointCounters counters) {
        this.owner = owner;
        this.chosen = chosen;
        this.worker = worker;
        guard = worker.guard;
        shares = worker.shares;
        rails = new Rails(owner, chosen);
        operations = new OperationQueue(owner, this, counters);
        leases = new Leases(
                owner, worker, rails, chosen.rails().getFirst().link().sharesGpuHandles());
        endLeasesOn = leases::endOn;
    }

    /// Returns the memory on which a remote region was opened, and throws if that belongs to another endpoint.
    @SuppressWarnings("ReferenceEquality")
    public static RemoteMemory of(RemoteRegion remote, Owner user) {
        RemoteMemory memory = ((DefaultRemoteRegion) remote).memory;
        if (memory.owner != user) {
            throw new IllegalArgumentException("the remote region is another endpoint's; open the key on this one");
        }
        return memory;
    }

    public RemoteRegion open(byte[] encoded) {
        return new DefaultRemoteRegion(this, importOf(encoded));
    }

    ImportedKey importOf(byte[] given) {
        ImportedKey known = recent.get(ByteBuffer.wrap(given));
        if (known != null && !known.isRetired()) {
            return known;
        }
        byte[] encoded = given.clone();
        Key key = Key.decode(encoded);
        if (key.fabric() != chosen.peerFabric()) {
            throw new TransportException(
                    TransportException.Kind.ACCESS, "the key is not from this peer's fabric; ask the peer for its key");
        }

        int id = nextId++;
        var made = new ImportedKey(this, id, encoded, key, rails.importKey(key));
        byId.put(id, made);
        recent.put(ByteBuffer.wrap(encoded), made);
        if (recent.size() > KEYS_KEPT) {
            requireNonNull(recent.pollFirstEntry()).getValue().evict();
        }
        if (made.leased) {
            // The last byte says that this side can stage.
            owner.sendControl(
                    Frames.LEASE, id, new Encoder().int64(key.secret()).int8(1));
        }
        return made;
    }

    public boolean transfer(
            Transfer.Kind kind,
            Region region,
            long localOffset,
            RemoteRegion remote,
            long remoteOffset,
            long length,
            long token) {
        LocalRegion local = (LocalRegion) region;
        local.checkOperand(shares, kind == Transfer.Kind.READ);
        Objects.checkFromIndexSize(localOffset, length, local.size());
        Turn turn = guard.enter();
        try {
            DefaultRemoteRegion target = ((DefaultRemoteRegion) remote).check(kind, remoteOffset, length);

            if (!owner.mayStart() || operations.isFull()) {
                return owner.noRoom();
            }
            Operation operation = operations.prepare(token).aim(kind, target.imported(), remoteOffset, length);
            operation.region = local;
            operation.localOffset = localOffset;
            return operations.submit(operation);
        } finally {
            turn.exit();
        }
    }

    /// Reads part of a large message into memory that the caller keeps, even while the endpoint is closing.
    public boolean readForMessage(
            LocalRegion local, long localOffset, RemoteRegion remote, long remoteOffset, long length) {
        if (operations.isFull()) {
            return false;
        }
        ImportedKey key = ((DefaultRemoteRegion) remote).imported();
        Operation operation = operations.prepare(0).aim(Transfer.Kind.READ, key, remoteOffset, length);
        operation.region = local;
        operation.localOffset = localOffset;
        operation.forMessage = true;
        return operations.submit(operation);
    }

    public boolean atomic(
            Transfer.Kind kind, RemoteRegion remote, long offset, long expected, long operand, long token) {
        Turn turn = guard.enter();
        try {
            if (!rails.hasAtomics()) {
                throw new UnsupportedOperationException(transport() + " has no atomics; ask hasAtomics() first");
            }
            var _ = of(remote, owner);
            DefaultRemoteRegion target = ((DefaultRemoteRegion) remote).check(kind, offset, Long.BYTES);
            if (!owner.mayStart() || operations.isFull()) {
                return owner.noRoom();
            }
            Operation operation = operations.prepare(token).aim(kind, target.imported(), offset, Long.BYTES);
            operation.expected = expected;
            operation.operand = operand;
            return operations.submit(operation);
        } finally {
            turn.exit();
        }
    }

    public boolean flush(long token) {
        return operations.isFull() ? owner.noRoom() : operations.submit(operations.prepare(token));
    }

    public boolean holdUntil(BooleanSupplier condition, long token) {
        requireNonNull(condition, "condition");
        Turn turn = guard.enter();
        try {
            if (!owner.mayStart() || operations.isFull()) {
                return owner.noRoom();
            }
            Operation operation = operations.prepare(token);
            operation.condition = condition;
            return operations.submit(operation);
        } finally {
            turn.exit();
        }
    }

    public Route route(Region region, RemoteRegion remote) {
        LocalRegion local = (LocalRegion) region;
        local.checkOperand(shares, false);
        Turn turn = guard.enter();
        try {
            DefaultRemoteRegion target = ((DefaultRemoteRegion) remote).check(Transfer.Kind.READ, 0, 0);
            return !owner.mayStart()
                    ? new DefaultRoute(Route.Kind.UNKNOWN, "")
                    : local.lifetime().holding(() -> operations.gpuTransfers().routeOf(local, target.imported()));
        } finally {
            turn.exit();
        }
    }

    /// Posts what waits, and reports what has finished.
    public void advance() {
        rails.retireFailed(endLeasesOn);
        if (staging != null) {
            staging.advance();
        }
        operations.stage();
        operations.post();
        operations.complete();
    }

    public void pieceDone(int id, long value, @Nullable TransportException failure) {
        rails.pieceDone(operations, id, value, failure);
    }

    public void onFrame(int type, int id, Decoder body) {
        // A grant or a revocation may cross our return of the lease, and then concerns nobody.
        Optional<ImportedKey> region = Optional.ofNullable(byId.get(id));
        switch (type) {
            case Frames.LEASE -> leases.onLease(id, body);
            case Frames.RETURN -> leases.onReturn(id);
            case Frames.GRANT -> region.ifPresent(open -> open.grant(rails, body));
            case Frames.REVOKE -> region.ifPresent(open -> open.revoke(body.text()));
            case Frames.STAGING -> onStaging(body.int8(), id, body);
            case Frames.RAIL_DOWN -> rails.onRailDown(id, body.text());
            default -> throw Frames.violation("a frame of type " + type);
        }
    }

    /// Lets go of every key and lease. The link has been destroyed.
    public void release(boolean peerHasFinished) {
        operations.release();
        byId.values().forEach(ImportedKey::release);
        byId.clear();
        recent.clear();
        leases.endAll(peerHasFinished);
        if (staging != null) {
            staging.close();
        }
    }

    void forget(ImportedKey key) {
        byId.remove(key.id);
        recent.remove(ByteBuffer.wrap(key.encoded), key);
        if (key.leased) {
            owner.sendControl(Frames.RETURN, key.id, new Encoder());
        }
    }

    private void onStaging(int kind, int slot, Decoder body) {
        switch (kind) {
            case StagingFrames.OPEN -> staging().onOpen();
            case StagingFrames.CLOSE -> staging().close();
            case StagingFrames.REQUEST -> staging().onRequest(slot, body);
            default -> operations.gpuTransfers().onFrame(kind, slot, body);
        }
    }

    private StagingServer staging() {
        if (staging == null) {
            staging = new StagingServer(owner, worker);
        }
        return staging;
    }

    private String transport() {
        return chosen.rails().getFirst().lane().transport();
    }
}
