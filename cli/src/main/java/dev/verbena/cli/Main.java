package dev.verbena.cli;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.TransportException;
import dev.verbena.cli.check.CheckCommand;
import dev.verbena.cli.copy.CopyCommand;
import dev.verbena.cli.info.InfoCommand;
import dev.verbena.cli.lab.LabCommand;
import dev.verbena.cli.perf.PerfCommand;
import dev.verbena.cli.serve.ServeCommand;
import dev.verbena.cli.stat.StatCommand;
import dev.verbena.cuda.CudaException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/// The `verbena` command. Results go to standard output, and all else to standard error.
@Command(
        name = "verbena",
        description = "RDMA for Java: see what works on this host, copy files, measure speed, and watch a JVM.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Main.Version.class)
public final class Main {
    private static final List<Class<?>> COMMANDS = List.of(
            InfoCommand.class,
            ServeCommand.class,
            CheckCommand.class,
            CopyCommand.class,
            PerfCommand.class,
            StatCommand.class,
            LabCommand.class);

    static final class Version implements CommandLine.IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"verbena " + Main.class.getPackage().getImplementationVersion()};
        }
    }

    private Main() {}

    public static void main(String[] arguments) {
        // The library's warnings, such as of a misspelt setting, then look like the command's own lines.
        System.getProperties().putIfAbsent("java.util.logging.SimpleFormatter.format", "verbena: %5$s%n");
        // Debian's libfabric sleeps for most of 0.4 s as it loads, and picocli takes as long to start.
        CompletableFuture<?> loading = arguments.length > 0 && arguments[0].equals("info")
                ? CompletableFuture.supplyAsync(Fabric::survey).exceptionally(_ -> List.of())
                : CompletableFuture.completedFuture(null);
        int status = parserFor(arguments.length > 0 ? arguments[0] : "")
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler((e, _) -> wrongUsage(e))
                .setExecutionExceptionHandler((e, command, _) -> e instanceof FabricOptions.WrongSetting
                        ? wrongUsage(new ParameterException(command, e.getMessage()))
                        : failed(e))
                .execute(arguments);
        loading.join();
        System.exit(status);
    }

    /// Prints one line on standard error. A peer's text may be in it, so control codes are replaced.
    public static void say(String message) {
        System.err.println("verbena: " + printable(message));
    }

    public static String printable(String text) {
        return text.replaceAll("[\\p{Cc}\\p{Cf}]", "?");
    }

    /// Reading a command's options takes a while, so only the named one is read.
    private static CommandLine parserFor(String word) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(command ->
                        command.getSimpleName().toLowerCase(Locale.ROOT).equals(word + "command"))
                .toList();
        CommandLine parser = new CommandLine(new Main());
        (named.isEmpty() ? COMMANDS : named).forEach(parser::addSubcommand);
        // The options after `lab`'s program are that program's own.
        return parser.setStopAtPositional(word.equals("lab"));
    }

    private static int wrongUsage(ParameterException e) {
        say(e.getMessage() + "; see `" + e.getCommandLine().getCommandSpec().qualifiedName() + " --help`");
        return CommandLine.ExitCode.USAGE;
    }

    private static int failed(Exception e) {
        boolean explained = e instanceof Failure || e instanceof TransportException || e instanceof CudaException;
        say(
                explained
                        ? requireNonNull(e.getMessage())
                        : "unexpected " + e + " at " + e.getStackTrace()[0] + "; please report it");
        return CommandLine.ExitCode.SOFTWARE;
    }
}
