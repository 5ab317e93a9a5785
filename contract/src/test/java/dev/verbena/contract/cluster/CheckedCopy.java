package dev.verbena.contract.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Counters;
import dev.verbena.Endpoint;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.function.BooleanSupplier;

/// Keeps reads and writes in flight on a connection, and checks each when it completes.
///
/// It then wipes the target, so that a write which lands late is found too.
final class CheckedCopy implements AutoCloseable {
    private static final int SLOTS = 4;

    /// Several pieces, and an odd end.
    private static final int SIZE = (768 << 10) + 1001;

    private final Ends ends;
    private final Region here;
    private final Region there;
    private final RemoteRegion remote;
    private final MemorySegment zeroes = MemorySegment.ofArray(new byte[SIZE]);
    private int started;
    private int finished;
    private int failed;

    CheckedCopy(Ends ends) {
        this.ends = ends;
        here = ends.near.allocate((long) SLOTS * SIZE);
        there = ends.far.allocate((long) SLOTS * SIZE);
        remote = ends.share(there);
    }

    /// Strikes at a random point of the copy, goes on until that has had its effect, and returns how many
    /// operations failed.
    int run(Random random, Runnable strike, BooleanSupplier noticed) {
        long point = random.nextLong(2L * SIZE);
        ends.until(() -> {
            advance(true);
            return ends.client.endpoint.counters().rails().stream()
                            .mapToLong(Counters.Rail::bytes)
                            .sum()
                    >= point;
        });
        strike.run();
        ends.until(() -> {
            advance(true);
            return noticed.getAsBoolean();
        });
        int last = started + SLOTS;
        ends.until(() -> {
            advance(started < last);
            return finished == started;
        });
        for (int number = 0; failed == 0 && number < SLOTS; number++) {
            requireWiped(number);
        }
        return failed;
    }

    @Override
    public void close() {
        here.close();
        there.close();
    }

    private void advance(boolean more) {
        for (; !ends.client.completions.isEmpty(); finished++) {
            if (ends.client.completions.removeFirst().isPresent()) {
                failed++;
                continue;
            }
            assertThat(target(finished).mismatch(source(finished)))
                    .as("the first wrong byte of operation %d", finished)
                    .isEqualTo(-1);
            target(finished).fill((byte) 0);
        }
        for (; more && failed == 0 && started - finished < SLOTS && ends.client.endpoint.isConnected(); started++) {
            requireWiped(started);
            source(started).fill((byte) (1 + started % 255));
            long at = offsetOf(started);
            Endpoint client = ends.client.endpoint;
            assertThat(
                            isWrite(started)
                                    ? client.write(here, at, remote, at, SIZE, started)
                                    : client.read(here, at, remote, at, SIZE, started))
                    .isTrue();
        }
    }

    private void requireWiped(int number) {
        assertThat(target(number).mismatch(zeroes))
                .as("the first byte that landed late")
                .isEqualTo(-1);
    }

    private MemorySegment source(int number) {
        return (isWrite(number) ? here : there).segment().asSlice(offsetOf(number), SIZE);
    }

    private MemorySegment target(int number) {
        return (isWrite(number) ? there : here).segment().asSlice(offsetOf(number), SIZE);
    }

    private static boolean isWrite(int number) {
        return number % SLOTS != 1;
    }

    private static long offsetOf(int number) {
        return (long) (number % SLOTS) * SIZE;
    }
}
