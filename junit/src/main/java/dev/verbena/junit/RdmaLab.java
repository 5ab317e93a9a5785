package dev.verbena.junit;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/// Prepares commands that run on the ConnectX model or in the Soft-RoCE guest. Both need Linux on x86-64.
///
/// The first use unpacks the lab into `~/.cache/verbena`, and compiles the model or downloads the guest's kernel.
public final class RdmaLab {
    private RdmaLab() {}

    /// Returns a command on the model. It and the processes that it starts share a fabric, as do all commands that
    /// have the same `MLX5SIM_STATE` file in their environment.
    ///
    /// @param devices 1, 2, 3 or 8
    /// @param roce whether the ports are RoCE, and not InfiniBand
    /// @throws IOException if the model cannot be built; the message says what to install
    public static ProcessBuilder onModel(List<String> command, int devices, boolean roce)
            throws IOException, InterruptedException {
        if (!Set.of(1, 2, 3, 8).contains(devices)) {
            throw new IllegalArgumentException("the model has 1, 2, 3 or 8 devices, not " + devices);
        }
        ProcessBuilder builder =
                before(List.of(LabFiles.model().resolve("mlx5sim-run").toString()), command);
        builder.environment().put("MLX5SIM_LINK", roce ? "roce" : "ib");
        builder.environment().put("MLX5SIM_DEVICES", String.valueOf(devices));
        if (!builder.environment().containsKey("MLX5SIM_STATE")) {
            File state = Files.createTempFile("mlx5sim-", "").toFile();
            state.deleteOnExit();
            builder.environment().put("MLX5SIM_STATE", state.toString());
        }
        return builder;
    }

    /// Returns a command in the guest, where `java` is this JVM's. Its errors come on its standard output.
    ///
    /// @param shared folders that it may read, besides `/usr`, `/etc` and the current one, which it may also write
    /// @throws IOException if a program that the guest needs is missing; the message says what to install
    public static ProcessBuilder inGuest(List<String> command, List<Path> shared) throws IOException {
        List<String> words = new ArrayList<>(List.of(LabFiles.guest().toString()));
        for (Path folder : shared) {
            if (!Files.isDirectory(folder)) {
                throw new IllegalArgumentException("cannot share " + folder + ", which is not a folder");
            }
            words.addAll(List.of("--share", folder.toAbsolutePath().toString()));
        }
        ProcessBuilder builder = before(words, command);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return builder;
    }

    private static ProcessBuilder before(List<String> first, List<String> command) {
        return new ProcessBuilder(
                Stream.concat(first.stream(), command.stream()).toList());
    }
}
