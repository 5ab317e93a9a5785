package dev.verbena.lab;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;

/// A class data sharing archive, made on the host, which halves the time that a JVM takes to start.
public final class ClassCache {
    private ClassCache() {}

    /// Makes an archive in a folder of what a program loads, and has a JVM and those that it starts use it.
    public static void prepare(Jvm jvm, Path folder, Class<?> main, Object... arguments) {
        String classPath = asJars(folder);
        Path archive = folder.resolve("classes.jsa");
        new Jvm()
                .quickStart()
                .classPath(classPath)
                .option("-XX:ArchiveClassesAtExit=" + archive)
                .run(main, arguments)
                .successfully();
        jvm.classPath(classPath).classCache(archive.toString());
    }

    /// Returns this JVM's class path with each folder packed, because an archive takes only jars.
    private static String asJars(Path folder) {
        try {
            Files.createDirectories(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> jars = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (new File(entry).isDirectory()) {
                String jar = folder.resolve(jars.size() + ".jar").toString();
                ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
                if (tool.run(System.out, System.err, "-c0f", jar, "-C", entry, ".") != 0) {
                    throw new IllegalStateException("could not pack " + entry);
                }
                jars.add(jar);
            } else if (new File(entry).isFile()) {
                jars.add(entry);
            }
        }
        return String.join(File.pathSeparator, jars);
    }
}
