package dev.verbena.cli.lab;

import static java.util.Objects.requireNonNull;

import dev.verbena.cli.Failure;
import dev.verbena.junit.RdmaLab;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "lab",
        description = "Runs a command on a software model of a ConnectX adapter, or on Soft-RoCE in a virtual machine.")
public final class LabCommand implements Callable<Integer> {
    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "A program and its arguments.")
    private List<String> command = new ArrayList<>();

    @Option(names = "--guest", description = "Use the virtual machine, which has a real kernel device and no network.")
    private boolean guest;

    @Option(names = "--share", paramLabel = "DIR", description = "A folder that the guest may read, besides this one.")
    private List<Path> shared = new ArrayList<>();

    @Option(names = "--roce", description = "Give the model RoCE ports, in place of InfiniBand.")
    private boolean roce;

    @Option(names = "--devices", paramLabel = "N", description = "The model's devices: 1 (the default), 2, 3 or 8.")
    private int devices = 1;

    @Spec
    private @Nullable CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        if (guest ? roce || devices != 1 : !shared.isEmpty()) {
            throw wrongUsage("--roce and --devices are for the model, and --share is for --guest");
        }
        try {
            Process process = (guest ? RdmaLab.inGuest(command, shared) : RdmaLab.onModel(command, devices, roce))
                    .inheritIO()
                    .start();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                process.descendants().forEach(ProcessHandle::destroy);
                process.destroy();
            }));
            return process.waitFor();
        } catch (IllegalArgumentException e) {
            throw wrongUsage(requireNonNull(e.getMessage()));
        } catch (IOException e) {
            throw new Failure("cannot set up the lab", e);
        }
    }

    private ParameterException wrongUsage(String message) {
        return new ParameterException(requireNonNull(spec).commandLine(), message);
    }
}
