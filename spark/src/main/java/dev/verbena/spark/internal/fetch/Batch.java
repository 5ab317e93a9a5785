package dev.verbena.spark.internal.fetch;

import static java.util.Objects.requireNonNull;

import dev.verbena.spark.internal.common.Buffers;
import dev.verbena.spark.internal.common.Fallback;
import dev.verbena.spark.internal.common.Place;
import dev.verbena.spark.internal.common.Protocol;
import dev.verbena.spark.internal.common.Threads;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/// The blocks of a fetch that one message asks for. Belongs to the worker's thread.
final class Batch {
    final int number;
    final List<String> blocks;

    private final Peer peer;
    private final Fetch fetch;
    private final List<Place> places;
    private final BitSet settled = new BitSet();
    private final Map<Fallback, List<String>> forSpark = new EnumMap<>(Fallback.class);
    private boolean located;

    Batch(Peer peer, int number, Fetch fetch, List<String> blocks) {
        this.peer = peer;
        this.number = number;
        this.fetch = fetch;
        this.blocks = blocks;
        places = Protocol.noPlaces(blocks.size());
    }

    boolean isLocated() {
        return located;
    }

    void onPlaces(byte[] message) {
        if (located) {
            throw new IllegalArgumentException("the other executor answered twice");
        }
        located = Protocol.decodePlaces(message, places);
        if (!located) {
            return;
        }
        for (int block = 0; block < blocks.size(); block++) {
            Fallback refusal = places.get(block).refusal();
            if (refusal != null) {
                leave(block, refusal);
            }
        }
        handOver();
        if (fetch.disk() != null) {
            download(fetch.disk());
            return;
        }
        for (int block = 0; block < blocks.size(); block++) {
            if (!settled.get(block)) {
                Place place = places.get(block);
                peer.enqueue(new Transfer(place, 0, place.length(), fetch.task(), new Delivery(block)));
            }
        }
        finishIfSettled();
    }

    /// Leaves every block that has not arrived to Spark.
    void abandon(Fallback reason) {
        for (int block = 0; block < blocks.size(); block++) {
            leave(block, reason);
        }
        handOver();
    }

    private void download(Fetch.Disk disk) {
        List<Download> downloads = new ArrayList<>();
        for (int block = 0; block < blocks.size(); block++) {
            if (!settled.get(block)) {
                downloads.add(new Download(peer, fetch, disk, blocks.get(block), places.get(block)));
            }
        }
        Threads.inBackground(() -> {
            downloads.forEach(Download::run);
            peer.execute(() -> peer.finish(this));
        });
        settled.set(0, blocks.size());
    }

    private void leave(int block, Fallback reason) {
        if (!settled.get(block)) {
            forSpark.computeIfAbsent(reason, _ -> new ArrayList<>()).add(blocks.get(block));
            settled.set(block);
        }
    }

    /// It may be repeated after an error, and must not hand a block over twice.
    private void handOver() {
        for (Fallback reason : List.copyOf(forSpark.keySet())) {
            peer.leaveToSpark(fetch, requireNonNull(forSpark.get(reason)), reason);
            forSpark.remove(reason);
        }
    }

    private void finishIfSettled() {
        if (settled.cardinality() == blocks.size()) {
            handOver();
            peer.finish(this);
        }
    }

    private final class Delivery implements Transfer.Outcome {
        private final int block;

        Delivery(int block) {
            this.block = block;
        }

        @Override
        public void arrived(Buffers.Buffer buffer) {
            FetchedBlock fetched = new FetchedBlock(buffer, fetch.task());
            try {
                if (fetch.task().add(buffer)) {
                    peer.count(buffer.size);
                    fetch.listener().onBlockFetchSuccess(blocks.get(block), fetched);
                }
            } finally {
                fetched.release();
            }
            // If the listener threw, the connection fails, and Spark fetches this block too.
            settled.set(block);
            finishIfSettled();
        }

        @Override
        public void failed(Fallback reason) {
            leave(block, reason);
            finishIfSettled();
        }
    }
}
