package dev.verbena.examples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Model;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/// Compiles the manual's code. A fragment becomes a method's body, beside the variables that its page speaks of.
class DocsTest {
    private static final String MLX5 = """
            import dev.verbena.mlx5.*; import dev.verbena.mlx5.IndirectKey.Range; import dev.verbena.verbs.*;
            import static dev.verbena.mlx5.FlowAction.*;
            class Page {
                VerbsDevice device; Mlx5Device mlx5; ProtectionDomain domain; long token; int length;
                MemoryRegion source, target, header, body; CompletionQueue queue; QueuePair pair; RemoteBuffer remote;
            """;

    private static final Map<String, String> CONTEXTS = Map.of(
            "verbs.md",
            MLX5,
            "mlx5.md",
            MLX5,
            "flow-steering.md",
            MLX5,
            "gpu.md",
            """
            import dev.verbena.*; import dev.verbena.cuda.*; import dev.verbena.mlx5.*; import dev.verbena.verbs.*;
            class Page {
                Fabric fabric; Endpoint endpoint; Region host, local; RemoteRegion remote; ProtectionDomain domain;
                CudaDevice gpu; CudaStream stream; CudaMemory memory; long pointer, streamHandle; int size;
                void launchKernel(long stream) {}
            """,
            "transport-api.md",
            """
            import dev.verbena.*;
            class Page { Worker worker; Endpoint endpoint; Region region; byte[] key;
            """,
            "blocking.md",
            """
            import dev.verbena.*; import java.io.*; import java.net.*; import java.time.*;
            class Page { Fabric fabric; InetSocketAddress address; Connection connection; Duration timeout;
            """,
            "lab.md",
            """
            import dev.verbena.*; import dev.verbena.junit.*; import java.net.*; import org.junit.jupiter.api.*;
            import static org.junit.jupiter.api.Assertions.*;
            class Page {
            """,
            "netty.md",
            """
            import dev.verbena.Fabric; import dev.verbena.netty.*; import io.grpc.netty.*;
            import io.netty.bootstrap.*; import io.netty.channel.*; import java.net.*; import java.time.*;
            class Page { ChannelHandler handler; SocketAddress address; EventLoopGroup group; Bootstrap bootstrap;
            """);

    static Stream<String> pagesWithCode() {
        return Stream.of(Lab.root().resolve("docs").toFile().list())
                .filter(page -> !fragments(page).isEmpty());
    }

    private static List<String> fragments(String page) {
        return samples(page).stream().filter(code -> !isProgram(code)).toList();
    }

    private static boolean isProgram(String code) {
        return code.startsWith("import ");
    }

    private static List<String> samples(String page) {
        try {
            return Pattern.compile("(?s)```java\n(.*?)```")
                    .matcher(Files.readString(Lab.root().resolve("docs").resolve(page)))
                    .results()
                    .map(match -> match.group(1))
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    @Tag("slow")
    void theVerbsProgramRunsAsItIsPrinted(@TempDir Path folder) throws IOException {
        String program = samples("verbs.md").stream()
                .filter(DocsTest::isProgram)
                .findFirst()
                .orElseThrow();
        String source = Files.writeString(folder.resolve("Write.java"), program).toString();
        String classPath = System.getProperty("java.class.path");
        try (Model model = new Model("ib")) {
            assertThat(Child.run(model.inside(List.of(
                            Jvm.java(),
                            "--enable-native-access=ALL-UNNAMED",
                            "-cp",
                            classPath,
                            source,
                            "mlx5_0",
                            "0"))))
                    .isEqualTo(new Child.Result(0, "Hello over RDMA", ""));
        }
    }

    @ParameterizedTest
    @MethodSource("pagesWithCode")
    void itsCodeCompiles(String page, @TempDir Path folder) throws IOException {
        assertThat(CONTEXTS).containsKey(page);
        String bodies =
                fragments(page).stream().map(code -> "{\n" + code + "}\n").collect(Collectors.joining());
        Path source = Files.writeString(
                folder.resolve("Page.java"),
                "import java.util.List;\n" + CONTEXTS.get(page) + "void run() throws Exception {\n" + bodies + "}}");

        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler()
                .run(null, null, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), source.toString());
        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }
}
