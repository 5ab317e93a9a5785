package dev.verbena.lab;

import dev.verbena.ffi.NativeAccess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/// Builds the command for another JVM on this one's class path, with this one's Verbena settings.
public final class Jvm {
    private static final String CLASS_CACHE = "verbena.lab.classCache";
    private static final String QUICK_START = "verbena.lab.quickStart";

    private final List<String> options = new ArrayList<>();
    private String classPath = System.getProperty("java.class.path");

    public Jvm() {
        // Two small JVMs share two cores: more collector and compiler threads only get in the way.
        options.addAll(List.of("-XX:+UseSerialGC", "-XX:-UsePerfData"));
        options.add(
                NativeAccess.obstacle() == null
                        ? "--enable-native-access=ALL-UNNAMED"
                        : "--illegal-native-access=deny");
        options.addAll(Guest.isInside() ? Guest.JVM_OPTIONS : List.of());
        if (Boolean.getBoolean(QUICK_START)) {
            quickStart();
        }
        if (System.getProperty(CLASS_CACHE) != null) {
            classCache(System.getProperty(CLASS_CACHE));
        }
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

    /// Leaves the optimizing compiler out of the JVM, and of those that it starts. A short run never repays it.
    public Jvm quickStart() {
        return property(QUICK_START, true).option("-XX:TieredStopAtLevel=1");
    }

    public Jvm classPath(String entries) {
        classPath = entries;
        return this;
    }

    /// Makes the JVM, and those that it starts, load classes from a [ClassCache].
    Jvm classCache(String archive) {
        // With native access on, JDK 25 uses the archive but complains on the standard output.
        return property(CLASS_CACHE, archive)
                .option("-XX:SharedArchiveFile=" + archive)
                .option("-Xlog:cds=off");
    }

    /// Makes the JVM refuse every restricted method.
    public Jvm denyingNativeAccess() {
        options.removeIf(option -> option.startsWith("--enable-native-access"));
        return option("--illegal-native-access=deny");
    }

    public List<String> command(Class<?> main, Object... arguments) {
        return command(main.getName(), arguments);
    }

    public List<String> command(String main, Object... arguments) {
        List<String> command = new ArrayList<>(List.of(java()));
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, main));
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
