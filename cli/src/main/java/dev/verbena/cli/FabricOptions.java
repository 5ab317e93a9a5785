package dev.verbena.cli;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.TransportStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/// The `--transport` option.
final class TransportOption {
    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "A transport, or several in order of preference, such as ofi:shm,tcp.")
    private List<String> names = new ArrayList<>();

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    static List<String> everyUsable() {
        return Fabric.survey().stream()
                .filter(TransportStatus::available)
                .map(TransportStatus::name)
                .toList();
    }

    List<String> names() {
        return names;
    }

    /// Opens a fabric on the named transports, or else on the default ones. An unknown name is wrong usage.
    Fabric open(Fabric.Builder builder, Supplier<List<String>> defaults) {
        try {
            return builder.transports((names.isEmpty() ? defaults.get() : names).toArray(String[]::new))
                    .open();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(requireNonNull(command).commandLine(), e.getMessage(), e);
        }
    }
}
