package dev.verbena.bench.harness;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/// The command line of `bench/run`, whose header describes it.
public final class Options {
    private final List<String> selectors = new ArrayList<>();
    private final List<String> ourFlags = new ArrayList<>();
    private final List<String> peerFlags = new ArrayList<>();
    private int launches = 3;
    private int rounds = 20;
    private int warmUpSeconds = 12;
    private String gpu = "";
    private boolean mixed;
    private boolean pinned = true;
    private boolean listing;
    private boolean plotting;

    /// Reads a command line.
    ///
    /// @throws IllegalArgumentException if it is wrong
    public Options(String... arguments) {
        for (Iterator<String> words = List.of(arguments).iterator(); words.hasNext(); ) {
            String word = words.next();
            switch (word) {
                case "-1" -> launches = 1;
                case "--launches" -> launches = number(word, words, 1);
                case "--rounds" -> rounds = number(word, words, 1);
                case "--warm-up" -> warmUpSeconds = number(word, words, 0);
                case "--jvm" -> ourFlags.addAll(flags(word, words));
                case "--peer-jvm" -> peerFlags.addAll(flags(word, words));
                case "--gpu" -> {
                    gpu = value(word, words);
                    if (!gpu.matches("real|stand-in")) {
                        throw new IllegalArgumentException("--gpu takes real or stand-in, not '" + gpu + "'");
                    }
                }
                case "--mixed" -> mixed = true;
                case "--unpinned" -> pinned = false;
                case "--list" -> listing = true;
                case "--plot" -> plotting = true;
                default -> {
                    if (word.startsWith("-")) {
                        throw new IllegalArgumentException("there is no option " + word);
                    }
                    selectors.add(word);
                }
            }
        }
    }

    /// Returns the rows that any selector picks, or all if there is no selector.
    ///
    /// @throws IllegalArgumentException if a selector picks none
    public List<Row> select(List<Row> rows) {
        for (String selector : selectors) {
            if (rows.stream().noneMatch(row -> picks(selector, row))) {
                throw new IllegalArgumentException("no row matches '" + selector + "'");
            }
        }
        return rows.stream()
                .filter(row -> selectors.isEmpty() || selectors.stream().anyMatch(selector -> picks(selector, row)))
                .toList();
    }

    /// Returns the flags for JVMs that run Verbena.
    public List<String> ourFlags() {
        return ourFlags;
    }

    /// Returns the flags for JVMs that run another library.
    public List<String> peerFlags() {
        return peerFlags;
    }

    public int launches() {
        return launches;
    }

    /// Returns whether our JVMs first use three transports.
    public boolean isMixed() {
        return mixed;
    }

    /// Returns whether there are rows for a GPU, or for the stand-in.
    public boolean hasGpu() {
        return !gpu.isEmpty();
    }

    public boolean isGpuReal() {
        return gpu.equals("real");
    }

    public boolean isListing() {
        return listing;
    }

    public boolean isPlotting() {
        return plotting;
    }

    boolean isPinned() {
        return pinned;
    }

    public int rounds() {
        return rounds;
    }

    int warmUpSeconds() {
        return warmUpSeconds;
    }

    private static boolean picks(String selector, Row row) {
        return List.of(row.name().split("/", -1)).containsAll(List.of(selector.split("/", -1)));
    }

    private static List<String> flags(String option, Iterator<String> words) {
        return List.of(value(option, words).strip().split(" +", -1));
    }

    private static int number(String option, Iterator<String> words, int least) {
        String text = value(option, words);
        if (!text.matches("\\d{1,6}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(option + " takes a number from " + least + ", not '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    private static String value(String option, Iterator<String> words) {
        if (!words.hasNext()) {
            throw new IllegalArgumentException(option + " needs a value");
        }
        return words.next();
    }
}
