package dev.verbena.spark.internal;

import com.codahale.metrics.MetricRegistry;
import dev.verbena.TransportException;
import dev.verbena.spark.internal.common.Metrics;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerExecutorRemoved;
import org.jspecify.annotations.Nullable;

/// The plug-in in the driver, which tells executors each other's addresses and adds up their counters. It opens no
/// fabric.
///
/// A message is a list of its kind, an executor's id, and any value. It holds only the JDK's classes, since Spark's
/// RPC threads may not see ours.
public final class DriverSide implements DriverPlugin {
    static final String RUNNING = "running";

    static final String REGISTER = "register";
    static final String FIND = "find";
    static final String REPORT = "report";
    static final String LAST_REPORT = "last report";

    private static final long LAST_REPORTS_NANOS = 1_000_000_000;

    private final Map<String, String> addresses = new HashMap<>();
    private @Nullable MetricRegistry totals;

    public DriverSide() {}

    @Override
    public synchronized Map<String, String> init(SparkContext spark, PluginContext context) {
        try {
            var _ = new Options(context.conf(), spark.version());
            if (spark.isLocal()) {
                throw new IllegalArgumentException("in local mode nothing is fetched");
            }
            spark.addSparkListener(new SparkListener() {
                @Override
                public void onExecutorRemoved(SparkListenerExecutorRemoved removed) {
                    forget(removed.executorId());
                }
            });
            totals = context.metricRegistry();
            var _ = new Metrics(totals);
            return Map.of(RUNNING, "true");
        } catch (RuntimeException | LinkageError e) {
            var _ = standAside(e);
            return Map.of();
        }
    }

    @Override
    public synchronized @Nullable Object receive(Object message) {
        List<?> parts = (List<?>) message;
        String kind = (String) parts.get(0);
        String executor = (String) parts.get(1);
        if (kind.equals(REGISTER)) {
            addresses.put(executor, (String) parts.get(2));
        }
        if (kind.equals(REGISTER) || kind.equals(FIND)) {
            return addresses.getOrDefault(executor, "");
        }
        MetricRegistry sums = totals;
        if (sums != null) {
            ((Map<?, ?>) parts.get(2))
                    .forEach((name, gain) -> sums.counter((String) name).inc((Long) gain));
        }
        if (kind.equals(LAST_REPORT)) {
            forget(executor);
        }
        return null;
    }

    /// The executors have just been told to stop, and each reports once more as it does.
    @Override
    public synchronized void shutdown() {
        long deadline = System.nanoTime() + LAST_REPORTS_NANOS;
        try {
            while (!addresses.isEmpty() && deadline - System.nanoTime() > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        if (totals != null) {
            Metrics.LOG.info(summary(totals));
        }
    }

    /// Logs why the plug-in does nothing in this JVM, and returns that.
    static String standAside(Throwable cause) {
        boolean explained = cause instanceof IllegalArgumentException
                || cause instanceof IllegalStateException
                || cause instanceof TransportException;
        String why = explained ? String.valueOf(cause.getMessage()) : cause.toString();
        Metrics.LOG.warn("Verbena stands aside: {}", why);
        return why;
    }

    static String summary(MetricRegistry totals) {
        List<String> fetched = new ArrayList<>();
        List<String> left = new ArrayList<>();
        totals.getCounters().forEach((name, counter) -> {
            String subject = name.substring(name.indexOf('.') + 1);
            if (name.startsWith(Metrics.BLOCKS)) {
                double mebibytes = totals.counter(Metrics.BYTES + subject).getCount() / (double) (1 << 20);
                fetched.add(String.format(
                        Locale.ROOT, "%,d blocks (%,.1f MiB) on %s", counter.getCount(), mebibytes, subject));
            } else if (name.startsWith(Metrics.FALLBACKS) && counter.getCount() > 0) {
                left.add(String.format(Locale.ROOT, "%,d for %s", counter.getCount(), subject));
            }
        });
        return "Verbena fetched " + (fetched.isEmpty() ? "no blocks" : String.join(" and ", fetched))
                + ". Left to Spark: " + (left.isEmpty() ? "none" : String.join(", ", left));
    }

    private synchronized void forget(String executor) {
        addresses.remove(executor);
        notifyAll();
    }
}
