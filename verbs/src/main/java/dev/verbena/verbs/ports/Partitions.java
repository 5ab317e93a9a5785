package dev.verbena.verbs.ports;

import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/// The partitions that a port may use, in order of preference. Two ends compare keys, since their indexes differ.
public record Partitions(List<Entry> entries) {
    /// A row of the port's table.
    public record Entry(int index, int key) {}

    /// Ethernet has no partitions, but its queue pairs still name one.
    static final Partitions DEFAULT = new Partitions(List.of(new Entry(0, 0xFFFF)));

    private static final int FULL_MEMBER = 0x8000;
    private static final int VALUE = 0x7FFF;
    private static final int MOST_OFFERED = 32;

    /// Takes the rows that are in use and that the user wants, those with full membership first.
    static Partitions of(int[] table, OptionalInt wanted) {
        return new Partitions(IntStream.range(0, table.length)
                .mapToObj(index -> new Entry(index, table[index]))
                .filter(entry -> (entry.key & VALUE) != 0 && ((entry.key ^ wanted.orElse(entry.key)) & VALUE) == 0)
                .sorted(Comparator.comparing(entry -> (entry.key & FULL_MEMBER) == 0))
                .limit(MOST_OFFERED)
                .toList());
    }

    public static Partitions decode(Decoder in) {
        return new Partitions(IntStream.range(0, in.int8())
                .mapToObj(_ -> new Entry(0, in.int16()))
                .toList());
    }

    public Encoder encode(Encoder out) {
        out.int8(entries.size());
        entries.forEach(entry -> out.int16(entry.key));
        return out;
    }

    /// Returns our index of the first of the client's partitions in which the two can talk. Limited members cannot
    /// talk to each other.
    public OptionalInt indexWith(Partitions peer, boolean isClient) {
        for (Entry client : isClient ? entries : peer.entries) {
            for (Entry server : isClient ? peer.entries : entries) {
                if (((client.key ^ server.key) & VALUE) == 0 && ((client.key | server.key) & FULL_MEMBER) != 0) {
                    return OptionalInt.of(isClient ? client.index : server.index);
                }
            }
        }
        return OptionalInt.empty();
    }

    @Override
    public String toString() {
        return entries.stream()
                .map(entry -> "0x" + HexFormat.of().toHexDigits((short) entry.key))
                .collect(Collectors.joining(", "));
    }
}
