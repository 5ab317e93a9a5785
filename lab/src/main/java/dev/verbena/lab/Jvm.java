package dev.verbena.lab;

import dev.verbena.ffi.NativeAccess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Builds the command for another JVM on this one's class path, with this one's Verbena settings.
public final class Jvm {
    private final List<String> options = new ArrayList<>();

    public Jvm() {
        // Two small JVMs share two cores: more collector and compiler threads only get in the way.
        options.addAll(List.of("-XX:+UseSerialGC", "-XX:-UsePerfData"));
        options.add(
                NativeAccess.obstacle() == null
                        ? "--enable-native-access=ALL-UNNAMED"
                        : "--illegal-native-access=deny");
        options.addAll(Guest.isInside() ? Guest.JVM_OPTIONS : List.of());
        options.addAll(List.of("-cp", System.getProperty("java.class.path")));
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("verbena."))
                .forEach(name -> property(name, System.getProperty(name)));
    }

    /// Returns the path of this JDK's `java`.
    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    public Jvm property(String name, Object value) {
        return option("-D" + name + "=" + value);
    }

    public Jvm option(String option) {
        options.add(option);
        return this;
    }

    /// Makes the JVM refuse every restricted method.
    public Jvm denyingNativeAccess() {
        options.removeIf(option -> option.startsWith("--enable-native-access"));
        return option("--illegal-native-access=deny");
    }

    public List<String> command(Class<?> main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(java()));
        command.addAll(options);
        command.add(main.getName());
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    public Child start(Class<?> main, Object... arguments) {
        return Child.start(command(main, arguments));
    }

    public Child.Result run(Class<?> main, Object... arguments) {
        return Child.run(command(main, arguments));
    }
}
