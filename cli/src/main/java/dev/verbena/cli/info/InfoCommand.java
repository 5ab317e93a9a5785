package dev.verbena.cli.info;

import dev.verbena.Fabric;
import dev.verbena.TransportStatus;
import dev.verbena.cli.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "info", description = "Shows which transports work on this host, and why the others do not.")
public final class InfoCommand implements Runnable {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Override
    public void run() {
        List<TransportStatus> transports = Fabric.survey();
        if (json) {
            printJson(transports);
        } else {
            printText(transports);
        }
    }

    private static void printJson(List<TransportStatus> transports) {
        Json.print(out -> {
            out.writeArrayPropertyStart("transports");
            for (TransportStatus transport : transports) {
                out.writeStartObject()
                        .writeStringProperty("name", transport.name())
                        .writeBooleanProperty("available", transport.available())
                        .writeStringProperty("reason", transport.reason())
                        .writeBooleanProperty("automatic", transport.automatic())
                        .writeArrayPropertyStart("details");
                transport.details().forEach(out::writeString);
                out.writeEndArray().writeEndObject();
            }
            out.writeEndArray();
        });
    }

    private static void printText(List<TransportStatus> transports) {
        Map<String, Set<String>> facts = new LinkedHashMap<>();
        facts.put(
                "java",
                Set.of(Runtime.version() + " on " + System.getProperty("os.name") + " "
                        + System.getProperty("os.arch")));
        transports.stream()
                .flatMap(transport -> transport.details().stream())
                .map(detail -> detail.split(": ", 2))
                .forEach(fact -> facts.computeIfAbsent(fact[0], _ -> new LinkedHashSet<>())
                        .add(fact[fact.length - 1]));
        facts.forEach((label, values) ->
                System.out.printf("%-9s %s%n", label, String.join("\n" + " ".repeat(10), values)));

        System.out.printf("%nAvailable transports%n");
        transports.stream()
                .filter(TransportStatus::available)
                .forEach(transport -> System.out.printf(
                        "  %-12s %s%n",
                        transport.name(), transport.automatic() ? "chosen automatically" : "used when named"));

        Map<String, List<String>> byReason = new LinkedHashMap<>();
        transports.stream()
                .filter(transport -> !transport.available())
                .forEach(transport -> byReason.computeIfAbsent(
                                String.valueOf(transport.reason()), _ -> new ArrayList<>())
                        .add(transport.name()));
        if (!byReason.isEmpty()) {
            System.out.printf("%nUnavailable transports%n");
        }
        byReason.forEach((reason, names) -> System.out.printf("  %-12s %s%n", String.join(", ", names) + ":", reason));
    }
}
