package dev.verbena.verbs;

import dev.verbena.Fabric;
import dev.verbena.TransportStatus;

/// What `verbena info` would say.
final class Surveyed {
    private Surveyed() {}

    static TransportStatus verbs() {
        return Fabric.survey().stream()
                .filter(status -> status.name().equals("verbs"))
                .findFirst()
                .orElseThrow();
    }
}
