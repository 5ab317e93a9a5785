package dev.verbena.core.handshake;

import dev.verbena.Lane;
import java.util.Locale;

/// A lane.
public record DefaultLane(Lane.Role role, String transport, String device, int port) implements Lane {
    @Override
    public String toString() {
        return role.name().toLowerCase(Locale.ROOT) + " over " + transport + (device.isEmpty() ? "" : " on " + device)
                + (port > 1 ? ":" + port : "");
    }
}
