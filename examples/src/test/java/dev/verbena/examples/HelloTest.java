package dev.verbena.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HelloTest {
    @Test
    void runsOnTheClassPath() {
        assertThat(new Jvm().run(Hello.class)).isEqualTo(new Child.Result(0, "Hello from remote memory", ""));
    }

    @Test
    void runsOnTheModulePathWithOneFlag() {
        String modules = Stream.of("ffi", "core", "cuda", "verbs", "mlx5", "ofi", "examples")
                .map(module ->
                        Lab.root().resolve(module).resolve("target/classes").toString())
                .collect(Collectors.joining(File.pathSeparator));
        List<String> command = List.of(
                Jvm.java(),
                "--enable-native-access=dev.verbena.ffi",
                "--illegal-native-access=deny",
                "-p",
                modules,
                "-m",
                "dev.verbena.examples/" + Hello.class.getName());
        assertThat(Child.run(command)).isEqualTo(new Child.Result(0, "Hello from remote memory", ""));
    }

    @Test
    void theReadmesProgramCompilesAndRunsAsItIsPrinted(@TempDir Path folder) throws IOException {
        Matcher program = Pattern.compile("(?s)```java\n(.*?)```")
                .matcher(Files.readString(Lab.root().resolve("README.md")));
        assertThat(program.find()).isTrue();
        Path source = Files.writeString(folder.resolve("Hello.java"), program.group(1));
        String classPath = System.getProperty("java.class.path");
        assertThat(Child.run(
                        List.of(Jvm.java(), "--enable-native-access=ALL-UNNAMED", "-cp", classPath, source.toString())))
                .isEqualTo(new Child.Result(0, "Hello from remote memory", ""));
    }
}
