package dev.verbena.spark;

import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.SparkPlugin;
import org.slf4j.LoggerFactory;

/// Has executors fetch each other's blocks by one-sided reads. Name it in `spark.plugins`.
///
/// Where it cannot help, it logs why and Spark fetches as it always does.
public final class VerbenaPlugin implements SparkPlugin {
    public VerbenaPlugin() {}

    @Override
    public DriverPlugin driverPlugin() {
        return load("DriverSide", DriverPlugin.class, new DriverPlugin() {});
    }

    @Override
    public ExecutorPlugin executorPlugin() {
        return load("ExecutorSide", ExecutorPlugin.class, new ExecutorPlugin() {});
    }

    /// The other classes are named only as text, because an older JDK cannot load them.
    private static <T> T load(String name, Class<T> type, T idle) {
        String obstacle;
        if (Runtime.version().feature() < 25) {
            obstacle = "it needs JDK 25, and this is JDK " + Runtime.version().feature();
        } else {
            try {
                return type.cast(Class.forName("dev.verbena.spark.internal." + name)
                        .getConstructor()
                        .newInstance());
            } catch (ReflectiveOperationException | LinkageError e) {
                obstacle = "it does not fit this Spark (" + e + ")";
            }
        }
        LoggerFactory.getLogger(VerbenaPlugin.class).warn("Verbena stands aside: {}", obstacle);
        return idle;
    }
}
