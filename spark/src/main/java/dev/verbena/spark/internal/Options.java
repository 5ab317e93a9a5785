package dev.verbena.spark.internal;

import com.sun.management.UnixOperatingSystemMXBean;
import dev.verbena.Fabric;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.apache.spark.SparkConf;
import org.apache.spark.network.util.JavaUtils;
import org.jspecify.annotations.Nullable;

/// The plug-in's settings. Those that are not its own are the fabric's.
final class Options {
    static final String PREFIX = "spark.verbena.";
    static final String ENABLED = PREFIX + "enabled";

    /// The lines of Spark whose private parts are known to fit.
    private static final List<String> SPARKS = List.of("4.2", "4.3");

    private static final List<String> ENCRYPTION =
            List.of("spark.network.crypto.enabled", "spark.authenticate.enableSaslEncryption", "spark.ssl.rpc.enabled");

    private static final long MIB = 1 << 20;

    final int port;
    final int maxFiles;
    final long pinnedLimit;
    final Duration answerTimeout;

    private final Map<String, String> forFabric = new TreeMap<>();
    private final long defaultMemory;

    /// Reads and checks every setting.
    ///
    /// @throws IllegalArgumentException with the reason, if the plug-in must stand aside
    Options(SparkConf conf, String sparkVersion) {
        for (var setting : conf.getAllWithPrefix(PREFIX)) {
            if (!setting._2().isBlank()) {
                forFabric.put(setting._1().strip().toLowerCase(Locale.ROOT), setting._2());
            }
        }
        String enabled = forFabric.remove("enabled");
        require(!isOff(enabled), ENABLED + " is false");
        require(
                enabled == null
                        || List.of("true", "on").contains(enabled.strip().toLowerCase(Locale.ROOT)),
                ENABLED + " must be true or false");
        requireSuitable(conf, sparkVersion);
        require(
                !forFabric.containsKey("secret"),
                "Spark would send " + PREFIX + "secret to executors in the clear; set spark.authenticate, or " + PREFIX
                        + "secret.file");
        port = (int) take("port", 0, 0, 65_535, Long::parseLong, "a number from 0 to 65535");
        long files = take("max.files", 4096, 1, Integer.MAX_VALUE, Long::parseLong, "a number from 1 up");
        maxFiles = (int) Math.min(files, descriptorLimit() / 8);
        long share = isInContainer(conf) ? Math.max(overhead(conf) / 4, 16 * MIB) : Long.MAX_VALUE;
        pinnedLimit = take(
                "pinned.limit",
                Math.min(4096 * MIB, share),
                16 * MIB,
                Long.MAX_VALUE,
                Options::bytes,
                "a size of at least 16m");
        answerTimeout = Duration.ofMillis(
                take("answer.timeout", 30_000, 1, Integer.MAX_VALUE, JavaUtils::timeStringAsMs, "a time, such as 30s"));
        int cores = conf.getInt(
                "spark.executor.cores",
                isInContainer(conf) ? 1 : Runtime.getRuntime().availableProcessors());
        // Each task may have 48 MiB in flight.
        defaultMemory = Math.min(Math.min(128 + 64L * cores, 1024) * MIB, share);
        var _ = fabric();
    }

    static boolean isOff(@Nullable String value) {
        return value != null
                && (value.strip().equalsIgnoreCase("false") || value.strip().equalsIgnoreCase("off"));
    }

    Fabric.Builder fabric() {
        Fabric.Builder builder = Fabric.builder();
        forFabric.forEach((name, value) -> {
            try {
                builder.set(name, value);
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(PREFIX + name + " is refused: " + e.getMessage(), e);
            }
        });
        return isSet(builder, "memory.limit", "none") ? builder : builder.memoryLimit(defaultMemory);
    }

    /// Returns whether the user chose the transports.
    boolean namesTransports() {
        return isSet(fabric(), "transport", "auto");
    }

    /// YARN and Kubernetes kill an executor that outgrows its overhead, and give it one core by default.
    private static boolean isInContainer(SparkConf conf) {
        String master = conf.get("spark.master", "");
        return master.equals("yarn") || master.startsWith("k8s:");
    }

    /// Returns the bytes that an executor's container has beside its heap, by Spark's own rule.
    private static long overhead(SparkConf conf) {
        double byFactor = conf.getDouble("spark.executor.memoryOverheadFactor", 0.1)
                * (double) conf.getSizeAsMb("spark.executor.memory", "1g");
        long usual = Math.max((long) byFactor, conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m"));
        return conf.getSizeAsMb("spark.executor.memoryOverhead", usual + "m") * MIB;
    }

    private static void requireSuitable(SparkConf conf, String sparkVersion) {
        require(
                SPARKS.stream().anyMatch(line -> sparkVersion.startsWith(line + ".")),
                "it knows Spark " + String.join(" and ", SPARKS) + ", and this is " + sparkVersion);
        for (String setting : ENCRYPTION) {
            require(!conf.getBoolean(setting, false), setting + " is on, and Verbena does not encrypt");
        }
        require(
                !conf.getBoolean("spark.shuffle.service.enabled", false),
                "the external shuffle service serves the blocks, and runs no plug-in");
        require(
                !conf.getBoolean("spark.shuffle.useOldFetchProtocol", false),
                "with spark.shuffle.useOldFetchProtocol, a block's name may stand for different files");
    }

    private long take(
            String name, long otherwise, long least, long most, ToLongFunction<String> parser, String wanted) {
        String text = forFabric.remove(name);
        String complaint = PREFIX + name + " must be " + wanted;
        try {
            long value = text == null ? otherwise : parser.applyAsLong(text.replaceAll("\\s", ""));
            require(value >= least && value <= most, complaint);
            return value;
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(complaint, e);
        }
    }

    private static boolean isSet(Fabric.Builder builder, String name, String unset) {
        return builder.settings().stream()
                .anyMatch(setting ->
                        setting.name().equals(name) && !setting.value().equalsIgnoreCase(unset));
    }

    /// Spark's own parser lacks the units that the fabric's settings take, such as MiB.
    private static long bytes(String text) {
        return JavaUtils.byteStringAsBytes(text.replaceFirst("(?i)ib$", "b"));
    }

    private static long descriptorLimit() {
        return ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean unix
                ? unix.getMaxFileDescriptorCount()
                : Long.MAX_VALUE;
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
