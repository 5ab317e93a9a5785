package dev.verbena.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.verbena.Fabric;
import dev.verbena.TransportStatus;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/// The options of every command that opens a fabric.
public final class FabricOptions {
    @Option(
            names = "--transport",
            paramLabel = "NAME",
            description = "A transport, or several in order of preference, such as ofi:shm,tcp.")
    private List<String> names = new ArrayList<>();

    @Option(
            names = "--secret-file",
            paramLabel = "FILE",
            description = "A file with the secret that both ends must have (default: the variable VERBENA_SECRET).")
    private @Nullable Path secretFile;

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec command;

    public static List<String> everyUsable() {
        return Fabric.survey().stream()
                .filter(TransportStatus::available)
                .map(TransportStatus::name)
                .toList();
    }

    public List<String> names() {
        return names;
    }

    public boolean hasSecret() {
        return secretFile != null
                || !requireNonNullElse(System.getenv("VERBENA_SECRET"), "").isEmpty();
    }

    /// Returns the same options, for another command line.
    public List<String> asArguments() {
        List<String> words = new ArrayList<>();
        names.forEach(name -> words.add("--transport=" + name));
        if (secretFile != null) {
            words.add("--secret-file=" + secretFile);
        }
        return words;
    }

    /// Opens a fabric on the named transports, or else on the default ones. A bad name or secret is wrong usage.
    public Fabric open(Fabric.Builder builder, Supplier<List<String>> defaults) {
        if (secretFile != null) {
            builder.secretFile(secretFile);
        }
        try {
            return builder.transports((names.isEmpty() ? defaults.get() : names).toArray(String[]::new))
                    .open();
        } catch (IllegalArgumentException e) {
            throw new ParameterException(requireNonNull(command).commandLine(), e.getMessage(), e);
        }
    }
}
