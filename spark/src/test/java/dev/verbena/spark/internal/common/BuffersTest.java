package dev.verbena.spark.internal.common;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BuffersTest {
    @Test
    void buffersNeverOverlapAndAllRoomComesBack() {
        try (Fabric fabric = Fabric.builder().transports("tcp").open()) {
            Buffers buffers = new Buffers(fabric, 16L * Buffers.CHUNK);
            List<Buffers.Buffer> held = new ArrayList<>();
            Random random = new Random(1);
            for (int step = 0; step < 3000; step++) {
                long size = 1L + random.nextInt(1 << random.nextInt(1, 21));
                Buffers.Buffer buffer = random.nextInt(5) < 3 ? buffers.allocate(size) : null;
                if (buffer != null) {
                    assertThat(buffer.spans.stream()
                                    .mapToLong(Buffers.Span::length)
                                    .sum())
                            .isEqualTo(size);
                    held.add(buffer);
                    assertApart(held, buffers.capacity());
                } else if (!held.isEmpty()) {
                    Buffers.Buffer freed = held.remove(random.nextInt(held.size()));
                    freed.free();
                    freed.free();
                }
                assertThat(buffers.used())
                        .isEqualTo(held.stream().mapToLong(one -> one.size).sum());
            }
            held.forEach(Buffers.Buffer::free);
            assertThat(buffers.allocate(buffers.capacity())).isNotNull();
            assertThat(buffers.allocate(1)).isNull();
        }
    }

    private static void assertApart(List<Buffers.Buffer> held, long capacity) {
        long end = 0;
        for (Buffers.Span span : held.stream()
                .flatMap(buffer -> buffer.spans.stream())
                .sorted(Comparator.comparingLong(Buffers.Span::offset))
                .toList()) {
            assertThat(span.offset()).isGreaterThanOrEqualTo(end);
            end = span.offset() + span.length();
        }
        assertThat(end).isLessThanOrEqualTo(capacity);
    }
}
