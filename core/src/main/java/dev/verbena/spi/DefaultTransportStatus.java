package dev.verbena.spi;

import dev.verbena.TransportStatus;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// A provider's report on one transport.
public record DefaultTransportStatus(String name, @Nullable String reason, boolean automatic, List<String> details)
        implements TransportStatus {
    public DefaultTransportStatus {
        details = List.copyOf(details);
    }

    @Override
    public boolean available() {
        return reason == null;
    }
}
