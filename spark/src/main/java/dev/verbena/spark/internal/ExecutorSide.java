package dev.verbena.spark.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.codahale.metrics.Counter;
import dev.verbena.spark.internal.common.Address;
import dev.verbena.spark.internal.common.Metrics;
import dev.verbena.spark.internal.common.Threads;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.spark.SparkBuildInfo;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.jspecify.annotations.Nullable;

/// The plug-in in an executor. Whatever goes wrong here, the executor starts.
public final class ExecutorSide implements ExecutorPlugin {
    private static final Duration REPORT_PERIOD = Duration.ofSeconds(1);

    private final Map<String, Long> reported = new HashMap<>();
    private @Nullable PluginContext running;

    public ExecutorSide() {}

    @Override
    public void init(PluginContext context, Map<String, String> fromDriver) {
        if (!fromDriver.containsKey(DriverSide.RUNNING)) {
            // In local mode the driver has said why, in this same log.
            if (!context.executorID().equals(Router.DRIVER)) {
                Metrics.LOG.warn("Verbena stands aside, as it does in the driver, whose log says why");
            }
            return;
        }
        try {
            Options options = new Options(context.conf(), SparkBuildInfo.spark_version());
            SparkEnv spark = SparkEnv.get();
            String secret = spark.securityManager().isAuthenticationEnabled()
                    ? derive(
                            spark.securityManager().getSecretKey(),
                            context.conf().getAppId())
                    : null;
            Router.State state = new Router.State(new Metrics(context.metricRegistry()));
            FetchHook.install(spark.blockManager(), state);
            setRunning(context);
            // Loading libraries takes a while, and the first tasks have nothing to fetch.
            Threads.named("start")
                    .newThread(() -> {
                        start(context, options, secret, spark, state);
                        reportUntilShutdown();
                    })
                    .start();
        } catch (Exception | LinkageError e) {
            DriverSide.standAside(e);
        }
    }

    /// The fabric stays open until the JVM exits, which is next. A task that lost its blocks to an earlier close
    /// would report a fetch failure, and so blame a healthy executor.
    @Override
    public synchronized void shutdown() {
        var _ = report(true);
        running = null;
    }

    /// Returns a secret from which Spark's cannot be had, and which differs between applications that share that one.
    static String derive(String sparkSecret, String application) throws GeneralSecurityException {
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(sparkSecret.getBytes(UTF_8), mac.getAlgorithm()));
        return HexFormat.of().formatHex(mac.doFinal(("dev.verbena.spark " + application).getBytes(UTF_8)));
    }

    private static void start(
            PluginContext context, Options options, @Nullable String secret, SparkEnv spark, Router.State state) {
        Node node = null;
        try {
            // PluginContext.hostname throws in an executor.
            String host = spark.blockManager().blockManagerId().host();
            node = Node.open(
                    options,
                    secret,
                    host,
                    new SparkBlocks(spark.blockManager()),
                    executor -> Address.parse((String) context.ask(List.of(DriverSide.FIND, executor))),
                    state.metrics);
            Address address = node.server().address();
            context.ask(List.of(DriverSide.REGISTER, context.executorID(), address.encode()));
            state.fetcher = node.fetcher();
            Metrics.LOG.info(
                    "Verbena serves blocks at {}:{} on {}{}, in up to {} MiB of memory",
                    host,
                    address.port(),
                    node.transports(),
                    secret == null ? "" : " with a secret from Spark's",
                    node.fabric().memory().limit() >> 20);
        } catch (Exception | LinkageError | VirtualMachineError e) {
            state.failure = DriverSide.standAside(e);
            if (node != null) {
                node.close();
            }
        }
    }

    private synchronized void setRunning(PluginContext context) {
        running = context;
    }

    private void reportUntilShutdown() {
        try {
            do {
                Thread.sleep(REPORT_PERIOD);
            } while (report(false));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /// Sends the driver what the counters have gained. Returns false after the shutdown.
    private synchronized boolean report(boolean last) {
        if (running == null) {
            return false;
        }
        Map<String, Long> gains = new HashMap<>();
        for (Map.Entry<String, Counter> counter :
                running.metricRegistry().getCounters().entrySet()) {
            long gain = counter.getValue().getCount() - reported.getOrDefault(counter.getKey(), 0L);
            if (gain > 0) {
                gains.put(counter.getKey(), gain);
            }
        }
        try {
            if (last || !gains.isEmpty()) {
                running.send(List.of(last ? DriverSide.LAST_REPORT : DriverSide.REPORT, running.executorID(), gains));
                gains.forEach((name, gain) -> reported.merge(name, gain, Long::sum));
            }
        } catch (IOException | RuntimeException e) {
            Metrics.LOG.debug("the driver could not be told", e);
        }
        return true;
    }
}
