package dev.verbena.cli.stat;

import dev.verbena.cli.Failure;
import dev.verbena.cli.Json;
import dev.verbena.cli.Main;
import dev.verbena.cli.Seconds;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "stat", description = "Shows the totals of a running JVM that uses Verbena, and is the same user's.")
public final class StatCommand implements Callable<Integer> {
    private static final String ROW = "%-22s %6s %7s %13s %16s %13s %16s %16s %8s%s%n";

    @Parameters(paramLabel = "PID", description = "The JVM's process id.")
    private long pid;

    @Option(
            names = "--interval",
            paramLabel = "SECONDS",
            converter = Seconds.class,
            description = "Repeat this often (default: 1 on a terminal, and otherwise show them once).")
    private @Nullable Duration interval;

    @Option(names = "--count", paramLabel = "N", description = "Stop after showing them this many times.")
    private @Nullable Long count;

    @Option(names = "--json", description = "Print one JSON object a line.")
    private boolean json;

    @Override
    @SuppressWarnings("SystemConsoleNull")
    public Integer call() throws InterruptedException {
        boolean terminal = System.console() != null && System.console().isTerminal();
        long times = count != null ? count : interval != null || terminal ? Long.MAX_VALUE : 1;
        WatchedJvm jvm = new WatchedJvm(pid);
        SortedMap<String, Long> now = jvm.read();
        long readAt = System.nanoTime();
        print(now, Map.of(), 0);
        for (long shown = 1; shown < times && !System.out.checkError(); shown++) {
            // The JVM looks for a question twice a second, so it is asked a little early.
            Thread.sleep(
                    Objects.requireNonNullElse(interval, Duration.ofSeconds(1)).minusMillis(100));
            Map<String, Long> before = now;
            try {
                now = jvm.read();
            } catch (Failure e) {
                if (jvm.isAlive()) {
                    throw e;
                }
                Main.say("process " + pid + " has ended");
                break;
            }
            double seconds = (System.nanoTime() - readAt) / 1e9;
            readAt = System.nanoTime();
            print(now, before, seconds);
        }
        return 0;
    }

    private void print(SortedMap<String, Long> now, Map<String, Long> before, double seconds) {
        if (json) {
            Json.print(out -> now.forEach(out::writeNumberProperty));
            return;
        }
        System.out.printf(
                ROW,
                before.isEmpty() ? "" : "\n" + " ".repeat(22),
                "open",
                "in all",
                "messages out",
                "bytes out",
                "messages in",
                "bytes in",
                "read, written",
                "stalls",
                before.isEmpty() ? "" : "       MB/s");
        printRow("all", "", now, before, seconds);
        for (String kind : List.of("transport/", "rail/")) {
            now.keySet().stream()
                    .filter(name -> name.startsWith(kind) && name.endsWith("/connections"))
                    .map(name -> name.substring(kind.length(), name.lastIndexOf('/')))
                    .forEach(name -> printRow(name, kind + name + "/", now, before, seconds));
        }
        System.out.printf(
                Locale.ROOT,
                "memory: %,d bytes allocated, %,d pinned, %,d mapped%n",
                now.getOrDefault("memory_allocated", 0L),
                now.getOrDefault("memory_pinned", 0L),
                now.getOrDefault("memory_mapped", 0L));
        now.forEach((name, times) -> {
            if (times > 0 && name.matches("(?s)(fallback|failure)/.*")) {
                System.out.printf(Locale.ROOT, "%,7d x %s%n", times, Main.printable(name.replaceFirst("/", ": ")));
            }
        });
    }

    private static void printRow(
            String title, String prefix, Map<String, Long> now, Map<String, Long> before, double seconds) {
        Function<String, String> cell = name -> String.format(Locale.ROOT, "%,d", now.getOrDefault(prefix + name, 0L));
        long moved = Stream.of("bytes_sent", "bytes_received", "bytes_transferred")
                .mapToLong(name -> now.getOrDefault(prefix + name, 0L) - before.getOrDefault(prefix + name, 0L))
                .sum();
        System.out.printf(
                ROW,
                Main.printable(title),
                cell.apply("open_connections"),
                cell.apply("connections"),
                cell.apply("messages_sent"),
                cell.apply("bytes_sent"),
                cell.apply("messages_received"),
                cell.apply("bytes_received"),
                cell.apply("bytes_transferred"),
                cell.apply("stalls"),
                before.isEmpty() ? "" : String.format(Locale.ROOT, " %,10.1f", Math.max(0, moved) / seconds / 1e6));
    }
}
