package dev.verbena.bench.suites;

import dev.verbena.bench.harness.Row;
import dev.verbena.bench.peers.MemoryProbe;
import dev.verbena.bench.peers.Programs;
import java.util.List;
import java.util.stream.IntStream;

/// What regions, pools, keys and files cost. Each row is a ratio of two ways, taken in turns inside one JVM.
public final class MemorySuite {
    private MemorySuite() {}

    public static List<Row> rows() {
        return List.of(
                row("allocate", "Time to allocate, touch and close 4 KiB, over a shared arena's"),
                row("pool", "Time to lease and release, over Netty's pooled allocator's"),
                row("key", "Time to open a key, read 256 KiB and close, over the read's alone"),
                row("threads", "Time of all cores' reads into one region, over that into a region each"),
                row("file", "Time of a 1 MiB read from a cached file, over memcpy's"),
                row("regions", "Time for each shared region with 1,000,000 live, over that with 100,000"));
    }

    private static Row row(String name, String meaning) {
        return new Row.Single("memory/" + name, options -> {
            double[] ratios = IntStream.range(0, options.launches())
                    .mapToObj(_ -> WindowSuite.answer(Programs.ourCommand(options, "-Xmx3g", MemoryProbe.class, name)))
                    .mapToDouble(Double::parseDouble)
                    .sorted()
                    .toArray();
            return List.of(new Row.Figure(meaning, ratios[ratios.length / 2]));
        });
    }
}
