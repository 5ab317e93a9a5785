package dev.verbena.core.rma;

import dev.verbena.Route;
import java.util.Locale;

/// A route.
public record DefaultRoute(Route.Kind kind, String reason) implements Route {
    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + (reason.isEmpty() ? "" : " (" + reason + ")");
    }
}
