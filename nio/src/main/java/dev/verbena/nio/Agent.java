package dev.verbena.nio;

import dev.verbena.core.upgrade.UpgradeSettings;
import dev.verbena.nio.hook.Patcher;
import dev.verbena.nio.jdk.Jdk;
import dev.verbena.nio.socket.Bridges;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.Map;
import java.util.Set;

/// Starts the agent. It loads no transport and starts no thread until a program listens or a connection is busy.
public final class Agent {

    private Agent() {}

    /// Throws if the agent cannot work here, having changed nothing.
    public static void start(Instrumentation instrumentation)
            throws ReflectiveOperationException, UnmodifiableClassException {
        // It may be given twice, as when JAVA_TOOL_OPTIONS has it too.
        if (Class.forName(Object.class.getModule(), "sun.nio.ch.VerbenaHooks") != null) {
            return;
        }
        if (!System.getProperty("os.name").equals("Linux")
                || !Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"))) {
            throw new IllegalArgumentException("it needs Linux on x86-64 or aarch64");
        }
        var _ = UpgradeSettings.current();
        Set<Module> self = Set.of(Agent.class.getModule());
        instrumentation.redefineModule(
                Object.class.getModule(),
                Set.of(),
                Map.of("jdk.internal.access", self),
                Map.of("sun.nio.ch", self, "java.io", self),
                Set.of(),
                Map.of());
        Jdk.enableNativeAccess(
                Agent.class.getModule().getLayer().findModule("dev.verbena.ffi").orElseThrow());
        Jdk.runAfterShutdownHooks(() -> Bridges.closeAll());
        Patcher.install(instrumentation);
        instrumentation.addTransformer(new NativeNettyNotice());
    }
}
