package dev.verbena.verbs.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.ports.LocalPort;
import dev.verbena.verbs.ports.Partitions;
import dev.verbena.verbs.ports.PortAddress;
import dev.verbena.verbs.ports.SocketInterface;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/// One end of an RC connection's path: picks a GID and a partition, and connects a queue pair to the peer's.
///
/// The server waits for the client's address before it picks its own.
public final class RcPath {
    /// The peer's queue pair.
    ///
    /// @param reads how many of our reads it serves at once
    public record Peer(PortAddress address, int number, int firstSequence, int reads) {}

    /// This end, and the mark of its adapter's events when it was picked.
    private record End(Adapter adapter, LocalPort port, LocalPort.Source source, long mark) {
        End(Adapter adapter, LocalPort port, LocalPort.Source source) {
            this(adapter, port, source, adapter.events.mark());
        }
    }

    private static final int MOST_READS = 16;

    /// 0.16 ms, which is how long a sender waits when the peer's shared receive queue is dry.
    private static final int NOT_READY_TIMER = 8;

    /// An adapter's timeouts are this, times a power of two.
    private static final Duration TIMEOUT_UNIT = Duration.ofNanos(4096);

    private static final int LONGEST_TIMEOUT = 31;

    private final LinkOwner owner;
    private final SocketInterface socket;
    private final Map<LocalPort, Adapter> candidates;
    private @Nullable End end;
    private int partitionIndex;

    public RcPath(AdapterList adapterList, LinkOwner owner, @Nullable Port port) {
        this.owner = owner;
        socket = adapterList.interfaceOf(owner.localAddress().getAddress());
        candidates = adapterList.usable();
        candidates
                .keySet()
                .removeIf(each ->
                        port != null && !(each.device().equals(port.device()) && each.number() == port.number()));
        if (candidates.isEmpty()) {
            throw unreachable(adapterList.explain());
        }
        if (owner.isInitiator()) {
            var first = candidates.entrySet().iterator().next();
            end = new End(
                    first.getValue(),
                    first.getKey(),
                    first.getKey().ranked(socket).getFirst());
        }
    }

    public static TransportException unreachable(String reason) {
        return new TransportException(TransportException.Kind.NO_TRANSPORT, reason);
    }

    /// Settles on a GID for a peer, among the adapters that suit it, and returns false if there is none.
    public boolean face(PortAddress peer, Predicate<Adapter> suitable) {
        if (end == null) {
            List<End> ends = new ArrayList<>();
            candidates.forEach((port, adapter) ->
                    port.facing(peer, socket).ifPresent(source -> ends.add(new End(adapter, port, source))));
            end = ends.stream()
                    .filter(each -> suitable.test(each.adapter))
                    .min(Comparator.comparing(End::source, LocalPort.nearestTo(peer, socket)))
                    .orElse(null);
        }
        return end != null && suitable.test(adapter());
    }

    public Encoder offerPartitions(Encoder out) {
        return end().port.partitions().encode(out);
    }

    /// Takes what the peer's [#offerPartitions] wrote. The first release wrote nothing, and always uses index 0.
    public void agreeOnPartition(Decoder in) {
        Partitions ours = end().port.partitions();
        if (owner.peerVersion() < 2) {
            partitionIndex = adapter().settings.partitionKey().isEmpty()
                    ? 0
                    : ours.entries().getFirst().index();
            return;
        }
        Partitions theirs = Partitions.decode(in);
        partitionIndex = ours.indexWith(theirs, owner.isInitiator())
                .orElseThrow(
                        () -> unreachable(
                                end().port + " has the partitions " + ours + " and its peer " + theirs
                                        + ", but they need one in common, with a full member; check VERBENA_PARTITION_KEY and the subnet manager"));
    }

    public Adapter adapter() {
        return end().adapter;
    }

    public int port() {
        return end().port.number();
    }

    public PortAddress portAddress() {
        return end().source.address();
    }

    /// Returns a partition for the step to `INIT`, which [#connect] may change.
    public int firstPartitionIndex() {
        return end().port.partitions().entries().getFirst().index();
    }

    /// Returns how many of the peer's reads this end serves at once.
    public int incomingReads() {
        return Math.min(MOST_READS, adapter().limits.maxIncomingReads());
    }

    /// Takes a queue pair from `INIT` to `READY_TO_SEND`.
    public void connect(QueuePair pair, int ownSequence, Peer peer) {
        AdapterSettings settings = adapter().settings;
        QueuePairAttributes receiving = QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(end().port.pathTo(peer.address, end().source, settings))
                .mtu(mtuTo(peer.address))
                .peerNumber(peer.number)
                .receiveSequence(peer.firstSequence)
                .incomingReads(incomingReads())
                .notReadyTimer(NOT_READY_TIMER);
        pair.modify(partitionIndex == firstPartitionIndex() ? receiving : receiving.partitionIndex(partitionIndex));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(ownSequence)
                .outgoingReads(Math.min(peer.reads, adapter().limits.maxOutgoingReads()))
                .ackTimeout(exponentOf(settings.retryTimeout()))
                .retries(settings.retries())
                .notReadyRetries(7));
    }

    int mtuTo(PortAddress peer) {
        return Math.min(portAddress().mtu(), peer.mtu());
    }

    /// Returns whether anybody answers for the peer's address. Once that is known, [#connect] does not wait.
    CompletableFuture<Boolean> find(PortAddress peer) {
        return peer.ethernet() && !peer.gid().equals(portAddress().gid())
                ? adapter().neighbours.find(port(), end().source.gidIndex(), peer.gid())
                : CompletableFuture.completedFuture(true);
    }

    /// Returns why this end has been lost since it was picked, or null.
    @Nullable
    String outage() {
        return adapter().events.outage(port(), end().mark);
    }

    /// An exponent of 0 would mean no timeout.
    private static int exponentOf(Duration timeout) {
        int exponent = 1;
        while (exponent < LONGEST_TIMEOUT
                && TIMEOUT_UNIT.multipliedBy(1L << exponent).compareTo(timeout) < 0) {
            exponent++;
        }
        return exponent;
    }

    private End end() {
        return requireNonNull(end);
    }
}
