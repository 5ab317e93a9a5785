package dev.verbena.core.settings;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.spi.DeviceName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/// The table of settings. A row gives the builder's method, the property, the variable and a line of the manual.
///
/// @param name as it follows `verbena.` in a property
/// @param initial the default, as a user would write it
/// @param choices the values that it takes, for a refusal and for the manual
public record Option<T>(
        String name, String method, String initial, String choices, Function<String, @Nullable T> parser) {
    private static final List<Option<?>> TABLE = new ArrayList<>();

    public static final Option<List<String>> TRANSPORT = row(
            "transport",
            "transports",
            "auto",
            "auto, or names in order of preference, such as verbs,tcp",
            text -> text.equalsIgnoreCase("auto") ? List.of() : Values.names(text));
    public static final Option<List<DeviceName>> DEVICE = row(
            "device",
            "device",
            "auto",
            "auto, or devices with or without a port, such as mlx5_0:1,mlx5_2",
            text -> text.equalsIgnoreCase("auto") ? List.of() : Values.devices(text));
    public static final Option<OptionalInt> TRAFFIC_CLASS = autoOr("traffic.class", "trafficClass", 255);
    public static final Option<Integer> SERVICE_LEVEL = number("service.level", "serviceLevel", 0, 0, 15);
    public static final Option<OptionalInt> PARTITION_KEY = row(
            "partition.key",
            "partitionKey",
            "auto",
            "auto, or a key from 0x0001 to 0x7fff, with or without the membership bit",
            text -> Values.numberOrAuto(text, key -> key <= 0xFFFF && (key & 0x7FFF) != 0));
    public static final Option<OptionalInt> GID_INDEX = autoOr("gid.index", "gidIndex", 255);
    public static final Option<OptionalInt> MTU = row(
            "mtu",
            "mtu",
            "auto",
            "auto, 256, 512, 1024, 2048 or 4096",
            text -> Values.numberOrAuto(text, mtu -> mtu >= 256 && mtu <= 4096 && Integer.bitCount(mtu) == 1));
    public static final Option<Integer> RETRIES = number("retries", "retries", 7, 0, 7);
    public static final Option<Duration> RETRY_TIMEOUT = timeout("retry", "1 s", 1);
    public static final Option<Boolean> RELAXED_ORDERING =
            row("relaxed.ordering", "relaxedOrdering", "on", "on or off", Values::onOrOff);
    public static final Option<Boolean> FLUSH_WRITES =
            row("flush.writes", "flushWrites", "on", "on or off", Values::onOrOff);
    public static final Option<Duration> CONNECT_TIMEOUT = timeout("connect", "10 s", 1);
    public static final Option<Duration> STALL_TIMEOUT = timeout("stall", "30 s", 1);
    public static final Option<Duration> LIVENESS_TIMEOUT = timeout("liveness", "15 s", 2000);
    public static final Option<Duration> CLOSE_TIMEOUT = timeout("close", "5 s", 1);
    public static final Option<Integer> MAX_ENDPOINTS =
            number("max.endpoints", "maxEndpoints", 65_536, 1, Integer.MAX_VALUE);
    public static final Option<Long> MAX_MESSAGE_SIZE = row(
            "max.message.size",
            "maxMessageSize",
            "65792",
            "a size from 64K to 2047M",
            text -> Values.size(text, 64 << 10, 2047L << 20));
    public static final Option<Long> MEMORY_LIMIT = row(
            "memory.limit",
            "memoryLimit",
            "none",
            "none, or a positive size, such as 512M or 4G",
            text -> text.equalsIgnoreCase("none")
                    ? Long.valueOf(Long.MAX_VALUE)
                    : Values.size(text, 1, Long.MAX_VALUE));
    public static final Option<String> SECRET =
            row("secret", "secret", "", "text of at least 16 characters", text -> text);
    public static final Option<String> SECRET_FILE = row("secret.file", "secretFile", "", "a path", text -> text);

    public static List<Option<?>> all() {
        return Collections.unmodifiableList(TABLE);
    }

    public String property() {
        return "verbena." + name;
    }

    public String variable() {
        return property().toUpperCase(Locale.ROOT).replace('.', '_');
    }

    /// Reads a value that came from a source.
    ///
    /// @throws IllegalArgumentException with the source and the choices
    public T parse(String text, String source) {
        T value = parser.apply(text);
        if (value == null) {
            throw new IllegalArgumentException(source + " cannot be " + Failures.quote(text) + "; give " + choices);
        }
        return value;
    }

    private static <T> Option<T> row(
            String name, String method, String initial, String choices, Function<String, @Nullable T> parser) {
        Option<T> option = new Option<>(name, method, initial, choices, parser);
        TABLE.add(option);
        return option;
    }

    private static Option<Integer> number(String name, String method, int initial, int least, int most) {
        String choices = "a number from " + least + (most == Integer.MAX_VALUE ? " up" : " to " + most);
        return row(name, method, String.valueOf(initial), choices, text -> Values.number(text, least, most));
    }

    private static Option<OptionalInt> autoOr(String name, String method, int most) {
        return row(
                name,
                method,
                "auto",
                "auto, or a number from 0 to " + most,
                text -> Values.numberOrAuto(text, value -> value <= most));
    }

    private static Option<Duration> timeout(String which, String initial, int leastMillis) {
        Duration least = Duration.ofMillis(leastMillis);
        return row(
                which + ".timeout",
                which + "Timeout",
                initial,
                "a time of at least " + Failures.show(least) + ", in us, ms, s, min or h",
                text -> Values.duration(text, least));
    }
}
