package dev.verbena.spark.internal.common;

import com.codahale.metrics.Counter;
import com.codahale.metrics.Gauge;
import com.codahale.metrics.MetricRegistry;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/// What an executor shows in Spark's metrics and its log. Thread-safe.
public final class Metrics {
    public static final Logger LOG = LoggerFactory.getLogger("dev.verbena.spark.VerbenaPlugin");

    public static final String BYTES = "bytes.";
    public static final String BLOCKS = "blocks.";
    public static final String FALLBACKS = "fallbacks.";

    private final MetricRegistry registry;
    private final Set<Fallback> logged = ConcurrentHashMap.newKeySet();

    /// The counters of one transport.
    public record Fetched(Counter bytes, Counter blocks) {
        public void add(long size) {
            bytes.inc(size);
            blocks.inc();
        }
    }

    /// Spark ignores a registry that is empty when the plug-in has started, so the fallbacks are there at once.
    public Metrics(MetricRegistry registry) {
        this.registry = registry;
        for (Fallback reason : Fallback.values()) {
            registry.counter(FALLBACKS + reason.label());
        }
    }

    public Fetched fetched(String transport) {
        String name = transport.replace(':', '_');
        return new Fetched(registry.counter(BYTES + name), registry.counter(BLOCKS + name));
    }

    public void gauge(String name, LongSupplier value) {
        registry.register(name, (Gauge<Long>) value::getAsLong);
    }

    /// Counts blocks that are left to Spark, and logs the first for each reason.
    public void fellBack(Fallback reason, int blocks, String detail) {
        registry.counter(FALLBACKS + reason.label()).inc(blocks);
        if (logged.add(reason)) {
            LOG.atLevel(reason.isRoutine() ? Level.INFO : Level.WARN)
                    .log(
                            "Verbena leaves a fetch to Spark: {} ({}). The metric {} counts further ones",
                            reason.explanation,
                            detail,
                            FALLBACKS + reason.label());
        }
    }
}
