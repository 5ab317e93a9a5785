package dev.verbena.cli.info;

import dev.verbena.Fabric;
import dev.verbena.Setting;
import dev.verbena.TransportStatus;
import dev.verbena.cli.FabricOptions;
import dev.verbena.cli.Json;
import dev.verbena.cli.Main;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "info", description = "Shows which transports and GPUs work on this host, and why the others do not.")
public final class InfoCommand implements Runnable {
    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Mixin
    private FabricOptions options = new FabricOptions();

    @Override
    public void run() {
        Map<Setting, String> settings = options.sources();
        List<TransportStatus> transports = Fabric.survey();
        if (json) {
            printJson(transports, settings);
        } else {
            printText(transports);
            GpuReport.printText();
            printText(settings);
        }
    }

    private static void printJson(List<TransportStatus> transports, Map<Setting, String> settings) {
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
            out.writeEndArray().writeArrayPropertyStart("settings");
            settings.forEach((setting, source) -> out.writeStartObject()
                    .writeStringProperty("name", setting.name())
                    .writeStringProperty("value", setting.value())
                    .writeStringProperty("source", source)
                    .writeEndObject());
            GpuReport.write(out.writeEndArray());
        });
    }

    private static void printText(Map<Setting, String> settings) {
        System.out.printf("%nSettings%n");
        settings.forEach((setting, source) -> System.out.printf(
                "  %-18s %-12s %s%n",
                setting.name(), setting.value().isEmpty() ? "none" : Main.printable(setting.value()), source));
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
