package dev.verbena.nio;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Makes JVMs with the packaged agent.
final class Agents {
    static final Path JAR = Lab.root().resolve("nio/target/verbena-agent.jar");

    private Agents() {}

    /// The agent needs no right from the command line, so every one is denied.
    static Jvm with() {
        return without().option("-javaagent:" + JAR).property("verbena.nio.log", "on");
    }

    /// Returns a JVM whose connections move at their first bytes.
    static Jvm eager() {
        return with().property("verbena.nio.after", 1);
    }

    static Jvm without() {
        return new Jvm().quickStart().denyingNativeAccess();
    }

    /// Puts Netty 4.1 in the place of 4.2.
    static Jvm onNetty41(Jvm jvm) {
        return jvm.classPath(Stream.concat(
                        Stream.of(System.getProperty("java.class.path").split(":", -1))
                                .filter(entry -> !entry.contains("/io/netty/")),
                        Stream.of(JAR.resolveSibling("netty-4.1/*").toString()))
                .collect(Collectors.joining(":")));
    }

    static String ask(Child peer, String line) {
        peer.writeLine(line);
        return peer.readLine();
    }

    /// Ends a peer normally, and returns its log.
    static String logOf(Child peer) {
        peer.endInput();
        Child.Result result = peer.finish();
        var _ = result.successfully();
        return result.err();
    }
}
