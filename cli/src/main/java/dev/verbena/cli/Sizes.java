package dev.verbena.cli;

import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// Sizes as people write them. `k`, `M` and `G` are powers of 1024.
public final class Sizes implements ITypeConverter<Long> {
    private static final Pattern SIZE =
            Pattern.compile("(\\d{1,18}) ?(?:([kmg])(?:i?b)?|b)?", Pattern.CASE_INSENSITIVE);
    private static final List<String> UNITS = List.of("B", "KiB", "MiB", "GiB");

    @Override
    public Long convert(String text) {
        Matcher match = SIZE.matcher(text.strip());
        if (match.matches()) {
            long number = Long.parseLong(match.group(1));
            String unit = match.group(2);
            int shift = unit == null ? 0 : 10 + 10 * "kmg".indexOf(unit.toLowerCase(Locale.ROOT));
            if (number > 0 && number <= Long.MAX_VALUE >> shift) {
                return number << shift;
            }
        }
        throw new TypeConversionException("'" + text + "' is not a positive size such as 8, 64k, 64KiB or 1M");
    }

    /// Writes a size exactly, in the largest unit that divides it.
    public static String show(long size) {
        int unit = size == 0 ? 0 : Math.min(Long.numberOfTrailingZeros(size) / 10, UNITS.size() - 1);
        return (size >> (10 * unit)) + " " + UNITS.get(unit);
    }
}
