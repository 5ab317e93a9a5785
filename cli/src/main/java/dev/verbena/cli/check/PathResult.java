package dev.verbena.cli.check;

import dev.verbena.cli.Main;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// What became of one path.
///
/// @param local this host's port, or null if the result is not about a pair of ports
/// @param reason the cause and the remedy, or null if it works
record PathResult(
        String transport,
        @Nullable String local,
        @Nullable String remote,
        @Nullable String reason) {
    private static final Pattern RDMA = Pattern.compile("verbs|mlx5|gga|ofi:(verbs|efa|cxi|opx|psm[23]?)(;.*)?");

    /// Returns whether a transport runs on an RDMA adapter.
    static boolean isRdma(String transport) {
        return RDMA.matcher(transport).matches();
    }

    boolean works() {
        return reason == null;
    }

    String toText() {
        String ports = local == null ? "" : local + " to " + remote + "  ";
        return Main.printable(String.format("%-9s %s%s", transport, ports, works() ? "works" : "fails: " + reason));
    }

    void write(JsonGenerator json) {
        json.writeStartObject()
                .writeStringProperty("transport", transport)
                .writeStringProperty("local", local)
                .writeStringProperty("remote", remote)
                .writeBooleanProperty("works", works())
                .writeStringProperty("reason", reason)
                .writeEndObject();
    }
}
