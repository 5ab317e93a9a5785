package dev.verbena.cli;

import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// A time in seconds, as people write it.
public final class Seconds implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
        double seconds;
        try {
            seconds = Double.parseDouble(text.strip().replaceFirst("(?i) ?s$", ""));
        } catch (NumberFormatException e) {
            seconds = 0;
        }
        if (!(seconds >= 0.001 && seconds <= 1e9)) {
            throw new TypeConversionException("'" + text + "' is not a positive number of seconds, such as 5 or 0.5");
        }
        return Duration.ofMillis(Math.round(seconds * 1000));
    }
}
