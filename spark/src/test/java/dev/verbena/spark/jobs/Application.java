package dev.verbena.spark.jobs;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.Tuple2;

/// A driver under `spark/submit`. It sees the plug-in as a user does: through settings and Spark's metrics.
final class Application implements AutoCloseable {
    final JavaSparkContext spark;

    private final List<SparkListenerTaskEnd> ended = new ArrayList<>();

    /// Runs in an executor.
    interface Probe<T> extends Callable<T>, Serializable {}

    /// What Spark says of the tasks of some work, and what the plug-in's metrics gained meanwhile.
    record Account(long nanos, List<SparkListenerTaskEnd> tasks, Map<String, Long> gains) {
        long remoteBytes() {
            return tasks.stream()
                    .filter(task -> task.taskMetrics() != null)
                    .mapToLong(task -> task.taskMetrics().shuffleReadMetrics().remoteBytesRead())
                    .sum();
        }

        long fetchWaitMillis() {
            return tasks.stream()
                    .mapToLong(task -> task.taskMetrics().shuffleReadMetrics().fetchWaitTime())
                    .sum();
        }

        long gain(String prefix) {
            return sum(gains, prefix);
        }
    }

    interface Work {
        void run() throws Exception;
    }

    Application() {
        spark = new JavaSparkContext(new SparkConf()
                .setIfMissing("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
                .setIfMissing("spark.shuffle.sort.bypassMergeThreshold", "0")
                // Retries would hide a failed fetch.
                .setIfMissing("spark.task.maxFailures", "1")
                .setIfMissing("spark.stage.maxConsecutiveAttempts", "1"));
        spark.sc().addSparkListener(new SparkListener() {
            @Override
            public void onTaskEnd(SparkListenerTaskEnd task) {
                synchronized (ended) {
                    ended.add(task);
                }
            }
        });
    }

    /// Returns the plug-in's metrics in this executor, from Spark's metrics system.
    static Map<String, Long> metricsHere() {
        Map<String, Long> values = new TreeMap<>();
        var sources = SparkEnv.get().metricsSystem().getSourcesByName("plugin.dev.verbena.spark.VerbenaPlugin");
        if (!sources.isEmpty()) {
            sources.head()
                    .metricRegistry()
                    .getMetrics()
                    .forEach((name, metric) -> values.put(
                            name,
                            metric instanceof Counter counter
                                    ? counter.getCount()
                                    : (long) (Long) ((Gauge<?>) metric).getValue()));
        }
        return values;
    }

    static long sum(Map<String, Long> metrics, String prefix) {
        return metrics.entrySet().stream()
                .filter(metric -> metric.getKey().startsWith(prefix))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(3);
        while (!condition.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("still waiting until " + what);
            }
            Thread.sleep(100);
        }
    }

    /// Returns what a probe finds in each of the two executors, by their ids.
    <T> Map<String, T> inEachExecutor(Probe<T> probe) throws Exception {
        Map<String, T> found = new TreeMap<>();
        await("both executors take tasks", () -> {
            spark.parallelize(List.of(0, 1), 2)
                    .map(_ -> new Tuple2<>(SparkEnv.get().executorId(), probe.call()))
                    .collect()
                    .forEach(result -> found.put(result._1(), result._2()));
            return found.size() >= 2;
        });
        return found;
    }

    /// Adds up the executors' figures, name by name.
    Map<String, Long> total(Probe<Map<String, Long>> probe) throws Exception {
        Map<String, Long> total = new TreeMap<>();
        inEachExecutor(probe)
                .values()
                .forEach(one -> one.forEach((name, value) -> total.merge(name, value, Long::sum)));
        return total;
    }

    long metric(String prefix) throws Exception {
        return sum(total(Application::metricsHere), prefix);
    }

    Account account(Work work) throws Exception {
        return account(Application::metricsHere, work);
    }

    Account account(Probe<Map<String, Long>> probe, Work work) throws Exception {
        Map<String, Long> before = total(probe);
        var _ = takeEndedTasks();
        long start = System.nanoTime();
        work.run();
        long nanos = System.nanoTime() - start;
        List<SparkListenerTaskEnd> tasks = takeEndedTasks();
        Map<String, Long> gains = total(probe);
        before.forEach((name, value) -> gains.merge(name, -value, Long::sum));
        return new Account(nanos, tasks, gains);
    }

    List<SparkListenerTaskEnd> takeEndedTasks() throws TimeoutException {
        spark.sc().listenerBus().waitUntilEmpty(TimeUnit.MINUTES.toMillis(1));
        synchronized (ended) {
            List<SparkListenerTaskEnd> tasks = List.copyOf(ended);
            ended.clear();
            return tasks;
        }
    }

    /// Waits until the executors have started the plug-in, and each has connected to the other.
    void awaitConnections() throws Exception {
        await("Verbena takes every fetch", () -> {
            Map<String, Long> before = inEachExecutor(() -> sum(metricsHere(), "blocks."));
            Account account = account(() -> new Shuffle(2, 2, 1000).run(spark));
            return account.gain("fallbacks.") == 0
                    && inEachExecutor(() -> sum(metricsHere(), "blocks.")).entrySet().stream()
                            .allMatch(now -> now.getValue() > before.getOrDefault(now.getKey(), 0L));
        });
    }

    /// Switches the plug-in on or off for this thread's jobs.
    void useVerbena(boolean wanted) {
        spark.setLocalProperty("spark.verbena.enabled", String.valueOf(wanted));
    }

    @Override
    public void close() {
        spark.close();
    }
}
