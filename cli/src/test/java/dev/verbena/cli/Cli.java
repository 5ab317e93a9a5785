package dev.verbena.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.lab.Child;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Jvm;
import dev.verbena.lab.Lab;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/// Runs the packaged jar, as a user would.
final class Cli {
    /// A running `verbena serve`.
    record Server(Child child, String address) implements AutoCloseable {
        @Override
        public void close() {
            child.close();
        }
    }

    private static final String JAR =
            Lab.root().resolve("cli/target/verbena.jar").toString();

    /// The tests start the jar dozens of times, and its classes load faster from an archive.
    private static final String ARCHIVE =
            Lab.root().resolve("cli/target/verbena-tests.jsa").toString();

    private static boolean archived = Guest.isInside();

    private Cli() {}

    /// Makes the archive, once. The guest uses the host's.
    static synchronized void archiveClasses() {
        if (!archived) {
            Child.run(List.of(Jvm.java(), "-XX:ArchiveClassesAtExit=" + ARCHIVE, "-jar", JAR, "info", "--json"))
                    .successfully();
            archived = true;
        }
    }

    static List<String> command(List<String> jvmOptions, Object... arguments) {
        archiveClasses();
        List<String> command =
                new ArrayList<>(List.of("env", "LC_ALL=C.UTF-8", Jvm.java(), "--illegal-native-access=deny"));
        command.addAll(Guest.isInside() ? Guest.JVM_OPTIONS : List.of());
        if (!List.of(arguments).contains("perf")) {
            // The other commands end before the optimizing compiler has repaid its cost.
            command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
        }
        command.addAll(jvmOptions);
        command.addAll(List.of("-XX:SharedArchiveFile=" + ARCHIVE, "-Xlog:cds=off", "-jar", JAR));
        Stream.of(arguments).map(String::valueOf).forEach(command::add);
        return command;
    }

    static Child.Result run(Object... arguments) {
        return Child.run(command(List.of(), arguments));
    }

    static Server serve(Object... arguments) {
        Child child = Child.start(command(
                List.of(),
                Stream.concat(Stream.of("serve", "--port", 0), Stream.of(arguments))
                        .toArray()));
        String line = child.readLine();
        assertThat(line).startsWith("listening on ");
        return new Server(child, line.substring("listening on ".length()));
    }

    static void assertOneSentence(Child.Result result, int status, String... parts) {
        assertThat(result.err()).startsWith("verbena: ").hasLineCount(1).contains(parts);
        assertThat(result.status()).isEqualTo(status);
        assertThat(result.out()).isEmpty();
    }

    /// Parses JSON into maps, lists and the text of scalars.
    @SuppressWarnings("unchecked")
    static Map<String, Object> json(String text) {
        try (JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), text)) {
            parser.nextToken();
            return (Map<String, Object>) value(parser);
        }
    }

    private static Object value(JsonParser parser) {
        if (parser.currentToken() == JsonToken.START_OBJECT) {
            Map<String, Object> object = new LinkedHashMap<>();
            for (String name = parser.nextName(); name != null; name = parser.nextName()) {
                parser.nextToken();
                object.put(name, value(parser));
            }
            return object;
        }
        if (parser.currentToken() == JsonToken.START_ARRAY) {
            List<Object> array = new ArrayList<>();
            while (parser.nextToken() != JsonToken.END_ARRAY) {
                array.add(value(parser));
            }
            return array;
        }
        return parser.getString();
    }
}
