package dev.verbena.core.settings;

import dev.verbena.spi.DeviceName;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Reads the values of settings. Each parser returns null for text that is not one of its values.
public final class Values {
    /// Longer than anyone waits, and short enough for arithmetic in nanoseconds.
    public static final Duration FOR_EVER = Duration.ofDays(36_500);

    private static final Pattern QUANTITY = Pattern.compile("(\\d{1,30}(?:\\.\\d{1,30})?)\\s*(\\p{L}*)");
    private static final Pattern DEVICE = Pattern.compile("([^:\\s](?:.*?[^:\\s])??)(?:\\s*:\\s*(\\d{1,9}))?");
    private static final Map<String, Long> NANOS = Map.of(
            "us", 1_000L, "ms", 1_000_000L, "s", 1_000_000_000L, "min", 60_000_000_000L, "h", 3_600_000_000_000L);

    private Values() {}

    public static List<String> names(String text) {
        return Stream.of(text.split(",", -1))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
    }

    static @Nullable List<DeviceName> devices(String text) {
        List<DeviceName> devices = new ArrayList<>();
        for (String item : text.split(",", -1)) {
            Matcher parts = DEVICE.matcher(item.strip());
            if (!parts.matches()) {
                return null;
            }
            int port = parts.group(2) == null ? DeviceName.EVERY_PORT : Integer.parseInt(parts.group(2));
            if (parts.group(2) != null && (port < 1 || port > 255)) {
                return null;
            }
            devices.add(new DeviceName(parts.group(1), port));
        }
        return List.copyOf(devices);
    }

    /// Takes a decimal number, or a hexadecimal one after `0x`. A leading zero does not make it octal.
    static @Nullable Integer number(String text, int least, int most) {
        try {
            int value = text.regionMatches(true, 0, "0x", 0, 2)
                    ? Integer.parseInt(text.substring(2), 16)
                    : Integer.parseInt(text);
            return value >= least && value <= most ? value : null;
        } catch (NumberFormatException notOne) {
            return null;
        }
    }

    static @Nullable OptionalInt numberOrAuto(String text, IntPredicate allowed) {
        Integer value = number(text, 0, Integer.MAX_VALUE);
        if (value != null && allowed.test(value)) {
            return OptionalInt.of(value);
        }
        return text.equalsIgnoreCase("auto") ? OptionalInt.empty() : null;
    }

    static @Nullable Boolean onOrOff(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true", "yes", "1" -> true;
            case "off", "false", "no", "0" -> false;
            default -> null;
        };
    }

    static @Nullable Duration duration(String text, Duration least) {
        Long nanos = quantity(text, NANOS::get);
        return nanos == null || nanos < least.toNanos() ? null : Duration.ofNanos(Math.min(nanos, FOR_EVER.toNanos()));
    }

    /// Takes a number of bytes, with K, M, G or T for a power of 1,024.
    static @Nullable Long size(String text, long least, long most) {
        Long bytes = quantity(
                text,
                unit -> unit.matches("b?")
                        ? Long.valueOf(1)
                        : unit.matches("[kmgt](i?b)?")
                                ? Long.valueOf(1024L << (10 * "kmgt".indexOf(unit.charAt(0))))
                                : null);
        return bytes == null || bytes < least || bytes > most ? null : bytes;
    }

    public static String show(Duration duration) {
        BigDecimal seconds = BigDecimal.valueOf(duration.getSeconds()).add(BigDecimal.valueOf(duration.getNano(), 9));
        return seconds.stripTrailingZeros().toPlainString() + " s";
    }

    private static @Nullable Long quantity(String text, Function<String, @Nullable Long> units) {
        Matcher parts = QUANTITY.matcher(text);
        Long unit = parts.matches() ? units.apply(parts.group(2).toLowerCase(Locale.ROOT)) : null;
        return unit == null
                ? null
                : new BigDecimal(parts.group(1))
                        .multiply(BigDecimal.valueOf(unit))
                        .min(BigDecimal.valueOf(Long.MAX_VALUE))
                        .longValue();
    }
}
