package dev.verbena.bench.suites;

import static dev.verbena.bench.suites.FootprintSuite.time;
import static dev.verbena.bench.suites.FootprintSuite.verbena;

import dev.verbena.bench.harness.Options;
import dev.verbena.bench.harness.Row;
import dev.verbena.bench.harness.Row.Figure;
import dev.verbena.lab.Child;
import dev.verbena.lab.Lab;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;

/// `verbena copy --archive` beside `rsync --archive --fsync` to its daemon, on loopback. Both sync each file.
public final class CopySuite {
    private static final Path WORK = Lab.root().resolve("bench/target/copy");
    private static final int SMALL_FILE = 4096;
    private static final int FILES_IN_A_FOLDER = 1000;

    private CopySuite() {}

    public static List<Row> rows() {
        return List.of(
                new Row.Single("copy/files/10000", options -> compare(options, 10_000, SMALL_FILE)),
                new Row.Single("copy/files/100000", options -> compare(options, 100_000, SMALL_FILE)),
                new Row.Single("copy/large/1GB", options -> compare(options, 1, 1_000_000_000L)),
                new Row.Single("copy/large/10GB", options -> compare(options, 1, 10_000_000_000L)));
    }

    private static List<Figure> compare(Options options, int files, long size) throws IOException {
        // The script builds the command line at its first run.
        time(verbena("--version"));
        remove(WORK);
        Path source = makeSource(files, size);
        Path served = Files.createDirectories(WORK.resolve("served"));
        int port = Lab.freePort();
        try (Child server = Child.start(verbena("serve", "--port", "0", "--quiet", "--dir", served.toString()));
                Child _ = startRsync(served, port)) {
            String address = server.readLine().substring("listening on ".length());
            List<List<String>> commands = List.of(
                    verbena("copy", "--archive", source.toString(), address),
                    List.of(
                            "rsync",
                            "--archive",
                            "--fsync",
                            source.toString(),
                            "rsync://127.0.0.1:" + port + "/served"));
            List<double[]> pairs = new ArrayList<>();
            for (int launch = 0; launch < options.launches(); launch++) {
                double[] seconds = new double[2];
                for (int turn = 0; turn < 2; turn++) {
                    int who = (turn + launch) % 2;
                    time(List.of("sync"));
                    seconds[who] = (double) time(commands.get(who)) / 1e9;
                    remove(served.resolve("source"));
                }
                pairs.add(seconds);
            }
            pairs.sort(Comparator.comparingDouble(pair -> pair[0] / pair[1]));
            double[] median = pairs.get(pairs.size() / 2);
            return List.of(
                    new Figure("`verbena copy`, s", median[0]),
                    new Figure("rsync, s", median[1]),
                    new Figure("Time over rsync's", median[0] / median[1]),
                    new Figure(
                            "The server's peak memory, MiB",
                            (double) FootprintSuite.status(server.pid(), "VmHWM:") / 1024));
        } finally {
            remove(WORK);
        }
    }

    private static Child startRsync(Path served, int port) throws IOException {
        Path settings = Files.writeString(
                WORK.resolve("rsyncd.conf"),
                "use chroot = no\n[served]\nread only = no\npath = " + served + "\n"
                        + (System.getProperty("user.name").equals("root") ? "uid = 0\ngid = 0\n" : ""));
        // With a socket as its input, the daemon would take itself for inetd's.
        return Child.start(List.of(
                "sh",
                "-c",
                "exec \"$@\" </dev/null",
                "sh",
                "rsync",
                "--daemon",
                "--no-detach",
                "--address=127.0.0.1",
                "--port=" + port,
                "--config=" + settings));
    }

    private static Path makeSource(int files, long size) throws IOException {
        Path source = WORK.resolve("source");
        byte[] block = new byte[(int) Math.min(size, 1_000_000)];
        new SplittableRandom(1).nextBytes(block);
        for (int i = 0; i < files; i++) {
            Path folder = Files.createDirectories(source.resolve(String.valueOf(i / FILES_IN_A_FOLDER)));
            try (OutputStream out = Files.newOutputStream(folder.resolve(String.valueOf(i)))) {
                for (long written = 0; written < size; written += block.length) {
                    out.write(block);
                }
            }
        }
        return source;
    }

    private static void remove(Path folder) {
        time(List.of("rm", "-rf", folder.toString()));
    }
}
