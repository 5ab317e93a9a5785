package dev.verbena.spi;

import dev.verbena.TransportStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A provider's report on one transport.
public record Finding(String name, @Nullable String reason, boolean automatic, List<String> details)
        implements TransportStatus {
    public Finding {
        details = List.copyOf(details);
    }

    @Override
    public boolean available() {
        return reason == null;
    }
}
