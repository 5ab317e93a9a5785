package dev.verbena.cli;

import dev.verbena.Fabric;
import dev.verbena.Setting;
import dev.verbena.TransportStatus;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/// The options of every command that opens a fabric.
public final class FabricOptions {
    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "A transport, or several in order of preference, such as ofi:shm,tcp.")
    private List<String> names = new ArrayList<>();

    @Option(
            names = "--device",
            paramLabel = "NAME[:PORT]",
            description = "An RDMA device, or several to use together, such as mlx5_0:1,mlx5_2.")
    private List<String> devices = new ArrayList<>();

    @Option(
            names = "--secret-file",
            paramLabel = "FILE",
            description = "A file with the secret that both ends must have (default: the variable VERBENA_SECRET).")
    private @Nullable Path secretFile;

    /// A setting that the library refused, which is wrong usage wherever it came from.
    static final class WrongSetting extends RuntimeException {
        private static final long serialVersionUID = 1;

        WrongSetting(IllegalArgumentException cause) {
            super(cause.getMessage(), cause);
        }
    }

    public static List<String> everyUsable() {
        return Fabric.survey().stream()
                .filter(TransportStatus::available)
                .map(TransportStatus::name)
                .toList();
    }

    /// Gives a setting the command's own default, which a property or a variable still overrides.
    public static Fabric.Builder unlessSet(Fabric.Builder builder, String name, String value) {
        return isSet(builder, name) ? builder : builder.set(name, value);
    }

    public boolean namesTransports() {
        return isSet(applyTo(Fabric.builder()), "transport");
    }

    public boolean hasSecret() {
        Fabric.Builder builder = applyTo(Fabric.builder());
        return isSet(builder, "secret") || isSet(builder, "secret.file");
    }

    /// Returns the same options, for another command line.
    public List<String> asArguments() {
        List<String> words = new ArrayList<>();
        names.forEach(name -> words.add("--transport=" + name));
        devices.forEach(name -> words.add("--device=" + name));
        if (secretFile != null) {
            words.add("--secret-file=" + secretFile);
        }
        return words;
    }

    /// Opens a fabric on the named transports, or else on the default ones. A bad name or secret is wrong usage.
    public Fabric open(Fabric.Builder builder, Supplier<List<String>> defaults) {
        if (!namesTransports()) {
            builder.transports(defaults.get().toArray(String[]::new));
        }
        return asUsage(applyTo(builder)::open);
    }

    /// Returns the named transports, or else the default ones.
    public List<String> transports(Supplier<List<String>> defaults) {
        return sources().keySet().stream()
                .filter(setting -> setting.name().equals("transport"))
                .map(setting -> Stream.of(
                                setting.value().toLowerCase(Locale.ROOT).split(","))
                        .map(String::strip)
                        .filter(name -> !name.isEmpty())
                        .distinct()
                        .toList())
                .filter(named -> !named.equals(List.of("auto")))
                .findFirst()
                .orElseGet(defaults);
    }

    /// Opens a fabric on the given transports, ignoring any that the options name.
    public Fabric openOn(List<String> transports) {
        return asUsage(applyTo(Fabric.builder()).transports(transports.toArray(String[]::new))::open);
    }

    /// Returns the settings in force. Those from the command line have their option as their source.
    public Map<Setting, String> sources() {
        Map<Setting, String> sources = new LinkedHashMap<>();
        for (Setting setting : asUsage(applyTo(Fabric.builder())::settings)) {
            sources.put(
                    setting,
                    setting.source().equals("the program")
                            ? "--" + setting.name().replace('.', '-')
                            : setting.source());
        }
        return sources;
    }

    private Fabric.Builder applyTo(Fabric.Builder builder) {
        if (secretFile != null) {
            builder.secretFile(secretFile);
        }
        return asUsage(() -> {
            if (!names.isEmpty()) {
                builder.transports(names.toArray(String[]::new));
            }
            return devices.isEmpty() ? builder : builder.device(String.join(",", devices));
        });
    }

    private static boolean isSet(Fabric.Builder builder, String name) {
        return asUsage(builder::settings).stream()
                .anyMatch(setting ->
                        setting.name().equals(name) && !setting.source().equals("default"));
    }

    private static <T> T asUsage(Supplier<T> step) {
        try {
            return step.get();
        } catch (IllegalArgumentException e) {
            throw new WrongSetting(e);
        }
    }
}
