package dev.verbena.core.rma;

import static java.util.Objects.requireNonNull;

import dev.verbena.Counters;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.CountersSnapshot;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.memory.Key;
import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Device;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.MemoryLink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// An endpoint's links for remote memory. There is usually one, which is then called directly.
///
/// When one of several fails, each end destroys its side and tells the other. Only then do its pieces go to the
/// other rails, since until then a packet that is still on its way could land after its operation had completed.
public final class Rails {
    private final RemoteMemory.Owner owner;
    private final ChosenLinks chosen;
    private final Rail[] all;
    private final MemoryLink first;
    private final @Nullable Rail forAtomics;
    private final @Nullable Striper striper;
    private final long maxPieceSize;
    private volatile List<Lane> lanes = List.of();

    /// Whether a rail has failed, or the peer has answered, since the last [#retireFailed].
    private boolean changed;

    Rails(RemoteMemory.Owner owner, ChosenLinks chosen) {
        this.owner = owner;
        this.chosen = chosen;
        all = new Rail[chosen.rails().size()];
        Arrays.setAll(all, index -> new Rail(chosen.rails().get(index), index));
        first = all[0].link;
        forAtomics =
                Stream.of(all).filter(rail -> rail.chosen.atomics()).findFirst().orElse(null);
        striper = all.length == 1 ? null : new Striper(all, forAtomics);
        long largest = Stream.of(all).filter(Rail::takesTransfers).count() > 1 ? Striper.PIECE_SIZE : Long.MAX_VALUE;
        for (Rail rail : all) {
            largest = Math.min(largest, rail.link.maxPieceSize());
            if (striper != null || !rail.link.equals(chosen.messages())) {
                rail.link.becomeRail();
            }
        }
        maxPieceSize = largest;
        listLanes();
    }

    /// Returns the lane for messages, and then those of the rails that are left.
    public List<Lane> lanes() {
        return lanes;
    }

    public boolean hasAtomics() {
        return forAtomics != null && forAtomics.link.hasAtomics();
    }

    public boolean needsPeerProgress() {
        return first.needsPeerProgress();
    }

    /// Takes what the endpoint's operations have moved, all of which a lone rail carried. Safe from any thread.
    public List<Counters.Rail> counters(long bytes) {
        return Stream.of(all)
                .<Counters.Rail>map(rail -> new CountersSnapshot.Rail(
                        rail.chosen.lane(), striper == null ? bytes : rail.bytesDone, rail.failure))
                .toList();
    }

    @SuppressWarnings("ReferenceEquality")
    public void flush() {
        for (Rail rail : all) {
            if (rail.link != chosen.messages() && !rail.destroyed) {
                rail.link.flush();
            }
        }
    }

    /// Returns whether the other rails take over from a link that has failed. If not, the endpoint must end.
    @SuppressWarnings("ReferenceEquality")
    public boolean failOver(Link link, Supplier<? extends Throwable> cause) {
        Rail rail = Stream.of(all).filter(each -> each.link == link).findFirst().orElse(null);
        if (rail == null || !isDispensable(rail)) {
            return false;
        }
        if (rail.failure == null
                && cause.get() instanceof TransportException known
                && known.kind() == TransportException.Kind.DEVICE) {
            fail(rail, Failures.reason(known));
        }
        return rail.failure != null;
    }

    /// All rails are of one transport, so any one's device shows what theirs can do.
    Device device() {
        return first.device();
    }

    int count() {
        return all.length;
    }

    /// Returns null for a rail that has failed.
    @Nullable
    Device deviceOf(int rail) {
        return all[rail].failure == null ? all[rail].link.device() : null;
    }

    long maxPieceSize() {
        return maxPieceSize;
    }

    /// Returns null unless the key has a descriptor for each rail.
    MemoryLink.@Nullable RemoteKey importKey(Key key) {
        List<byte[]> descriptors = new ArrayList<>(all.length);
        for (Rail rail : all) {
            byte[] descriptor = key.descriptors().get(rail.chosen.peerDevice());
            if (descriptor == null && rail.failure == null) {
                return null;
            }
            descriptors.add(descriptor == null ? new byte[0] : descriptor);
        }
        return importKey(descriptors);
    }

    /// Takes a descriptor for each rail. An empty one stands for a rail that cannot reach the range.
    MemoryLink.RemoteKey importKey(List<byte[]> descriptors) {
        if (striper == null) {
            return first.importKey(descriptors.getFirst());
        }
        Piece.Keys keys = new Piece.Keys(new MemoryLink.RemoteKey[all.length]);
        try {
            for (Rail rail : all) {
                byte[] descriptor = descriptors.get(rail.index);
                keys.byRail()[rail.index] =
                        rail.failure != null || descriptor.length == 0 ? null : rail.link.importKey(descriptor);
            }
            return keys;
        } catch (RuntimeException e) {
            keys.release();
            throw e;
        }
    }

    boolean post(Operation operation, long offset, long length) {
        return striper == null ? first.post(operation, offset, length) : striper.post(operation, offset, length);
    }

    void pieceDone(OperationQueue operations, int id, long value, @Nullable TransportException failure) {
        if (striper == null) {
            operations.pieceDone(id, value, failure);
        } else if (failure == null
                || failure.kind() != TransportException.Kind.DEVICE
                || !failOver(striper.railOf(id).link, () -> failure)) {
            operations.pieceDone(striper.finish(id, failure == null).id(), value, failure);
        }
    }

    boolean hasOrphans() {
        return striper != null && striper.hasOrphans();
    }

    void postOrphans(OperationQueue operations) {
        if (striper != null) {
            striper.postOrphans(operations);
        }
    }

    void onRailDown(int index, String reason) {
        if (striper == null || index < 0 || index >= all.length || all[index].destroyedAtPeer) {
            throw Frames.violation("it gave up a rail that it does not have");
        }
        Rail rail = all[index];
        if (rail.failure == null && !isDispensable(rail)) {
            throw new TransportException(TransportException.Kind.DEVICE, "on the peer, " + reason);
        }
        rail.destroyedAtPeer = true;
        fail(rail, Objects.requireNonNullElse(rail.failure, "on the peer, " + reason));
    }

    /// Destroys the rails that have failed, which must not happen inside their own reports.
    void retireFailed(IntConsumer whenDestroyed) {
        if (!changed) {
            return;
        }
        changed = false;
        for (Rail rail : all) {
            String failure = rail.failure;
            if (failure != null && !rail.destroyed) {
                rail.destroyed = true;
                owner.discard(rail.link);
                whenDestroyed.accept(rail.index);
                owner.sendControl(Frames.RAIL_DOWN, rail.index, new Encoder().text(failure));
                owner.lostRail(rail.chosen.lane(), failure);
            }
            if (rail.destroyedAtPeer) {
                requireNonNull(striper).recall(rail);
            }
        }
        listLanes();
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isDispensable(Rail rail) {
        return rail.link != chosen.messages()
                && Stream.of(all).anyMatch(other -> other != rail && other.takesTransfers())
                && (rail.failure != null || rail.link.endsWithDestroy());
    }

    private void fail(Rail rail, String reason) {
        rail.failure = reason;
        changed = true;
        owner.schedule();
    }

    private void listLanes() {
        lanes = Stream.concat(
                        Stream.of(chosen.messageLane()),
                        Stream.of(all).filter(rail -> !rail.destroyed).map(rail -> rail.chosen.lane()))
                .toList();
    }
}
