package dev.verbena.mlx5.direct;

import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Undo;
import dev.verbena.mlx5.binding.Mlx5Structs.mlx5dv_devx_umem;
import dev.verbena.mlx5.binding.Mlx5dv;
import dev.verbena.verbs.internal.Calls;
import org.jspecify.annotations.Nullable;

/// Where a ring or a doorbell record lies.
///
/// @param mapping its address for Java, or 0 if the CPU cannot reach it
/// @param address its address for whoever can: the CPU or a GPU. 0 if that is not known.
public record Place(int umem, long offset, long mapping, long address) {
    public static final int RECORD_SIZE = 8;

    /// Memory of the caller's choosing.
    public interface Supply {
        /// Checks that there is room, and sets every byte if it can.
        Place take(long size, byte fill);
    }

    /// What the caller supplies for one queue. The rest is allocated.
    public record Supplies(@Nullable Supply ring, @Nullable Supply record) {
        public static final Supplies NONE = new Supplies(null, null);
    }

    /// A queue's ring and record.
    public record Pair(Place ring, Place record) {
        /// Returns whether Java can drive the queue.
        boolean isMapped() {
            return ring.mapping != 0 && record.mapping != 0;
        }

        static UnsupportedOperationException unmapped() {
            return new UnsupportedOperationException(
                    "this queue lies in memory that the CPU cannot reach; have the GPU drive it, or give it a mapping");
        }
    }

    static Pair open(Devx devx, Supplies supplies, long ringSize, byte fill, Undo undo) {
        Supply ring = supplies.ring();
        Supply record = supplies.record();
        if (ring != null && record != null) {
            return new Pair(ring.take(ringSize, fill), record.take(RECORD_SIZE, (byte) 0));
        }
        // Rings are whole cache lines, so the record that follows has one to itself.
        long recordAt = ring == null ? ringSize : 0;
        Pages pages = Calls.allocate(recordAt + RECORD_SIZE);
        undo.add(pages::free);
        pages.segment().asSlice(0, recordAt).fill(fill);
        long start = pages.segment().address();
        long umem = devx.registerUmem(start, pages.segment().byteSize());
        undo.add(() -> Calls.run(Mlx5dv.mlx5dv_devx_umem_dereg, umem));
        int id = mlx5dv_devx_umem.umem_id.getInt(umem);
        return new Pair(
                ring == null ? new Place(id, 0, start, start) : ring.take(ringSize, fill),
                record == null
                        ? new Place(id, recordAt, start + recordAt, start + recordAt)
                        : record.take(RECORD_SIZE, (byte) 0));
    }
}
