package dev.verbena.spark.jobs;

import java.util.Map;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;

/// Named before Verbena in `spark.plugins`, it switches Verbena off in the second executor.
public final class OnlyInOneExecutor implements SparkPlugin {
    @Override
    public DriverPlugin driverPlugin() {
        return null;
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return new ExecutorPlugin() {
            @Override
            public void init(PluginContext context, Map<String, String> fromDriver) {
                context.conf()
                        .set(
                                "spark.verbena.enabled",
                                String.valueOf(context.executorID().equals("0")));
            }
        };
    }
}
