package dev.verbena.contract;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Network;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/// Builds the command for a JVM in a process namespace of its own.
final class Container {
    private final List<String> command;

    private Container(List<String> command) {
        this.command = new ArrayList<>(command);
    }

    /// Keeps the test's network, and its `/proc`, which lists the JVM under another number.
    static Container withOnlyItsOwnProcesses() {
        return new Container(List.of("unshare", "--map-current-user", "--pid", "--kill-child"));
    }

    static Container withItsOwnProc() {
        return withOnlyItsOwnProcesses().through("--mount-proc");
    }

    static Container in(Network network) {
        return new Container(network.inside(List.of("unshare", "--pid", "--kill-child", "--mount-proc")));
    }

    /// Only root can do this. The user may read any file, or it could not load our classes.
    static Container ofUser(int user) {
        return new Container(List.of("unshare", "--pid", "--kill-child", "--mount-proc"))
                .through(
                        "setpriv", "--reuid=" + user, "--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search");
    }

    Container mounting(Path folder, Path at) {
        return through(
                "sh", "-c", "mount --bind \"$0\" \"$1\" && shift && exec \"$@\"", folder.toString(), at.toString());
    }

    Container naming(String folder) {
        return through("env", "VERBENA_SHM_DIR=" + folder);
    }

    Child start(Class<?> main) {
        List<String> whole = new ArrayList<>(command);
        whole.addAll(new Jvm().option("-XX:TieredStopAtLevel=1").command(main));
        return Child.start(whole);
    }

    private Container through(String... words) {
        command.addAll(List.of(words));
        return this;
    }
}
