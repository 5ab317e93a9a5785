package dev.verbena.spark.jobs;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import scala.jdk.javaapi.CollectionConverters;

/// What an executor holds and has spent, beside the plug-in's metrics.
final class Footprint {
    private static final List<FileInputStream> KEPT = new ArrayList<>();

    private Footprint() {}

    static Map<String, Long> held() throws IOException {
        System.gc();
        Map<String, Long> figures = Application.metricsHere();
        List<String> mappings = Files.readAllLines(Path.of("/proc/self/maps"));
        figures.put("mappings", (long) mappings.size());
        figures.put(
                "mapped shuffle files",
                mappings.stream().filter(line -> line.contains("/shuffle_")).count());
        try (Stream<Path> listing = Files.list(Path.of("/proc/self/fd"))) {
            List<Path> descriptors = listing.toList();
            figures.put("descriptors", (long) descriptors.size());
            figures.put(
                    "open shuffle files",
                    descriptors.stream().filter(Footprint::isShuffleFile).count());
        }
        figures.put(
                "heap", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
        figures.put("resident shared", sharedBytes());
        return figures;
    }

    private static boolean isShuffleFile(Path descriptor) {
        try {
            return Files.readSymbolicLink(descriptor).toString().contains("/shuffle_");
        } catch (IOException closed) {
            return false;
        }
    }

    /// Nanoseconds of processor time, in the kernel too. Both Spark and the plug-in fetch and serve on threads of
    /// their own.
    static Map<String, Long> spent() throws IOException {
        Map<String, Long> figures = Application.metricsHere();
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (ThreadInfo thread : threads.getThreadInfo(threads.getAllThreadIds())) {
            String name = thread == null ? "" : thread.getThreadName();
            if (name.startsWith("verbena-") || name.startsWith("shuffle-")) {
                figures.merge(
                        "cpu." + name.replaceAll("[-\\d]+$", ""),
                        Math.max(0, threads.getThreadCpuTime(thread.getThreadId())),
                        Long::sum);
            }
        }
        figures.put(
                "process cpu",
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos());
        return figures;
    }

    /// Keeps the shuffle files open until the next call. Freeing a deleted file's pages falls to whichever thread
    /// closes it last, and is no part of fetching.
    static synchronized int keepFiles() throws IOException {
        while (!KEPT.isEmpty()) {
            KEPT.removeLast().close();
        }
        for (File file : CollectionConverters.asJava(
                SparkEnv.get().blockManager().diskBlockManager().getAllFiles())) {
            if (file.getName().endsWith(".data")) {
                KEPT.add(new FileInputStream(file));
            }
        }
        return KEPT.size();
    }

    /// The plug-in's buffers and rings are all of an executor's shared memory.
    static long sharedBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssShmem"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
    }
}
