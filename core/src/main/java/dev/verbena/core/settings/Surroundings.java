package dev.verbena.core.settings;

import dev.verbena.Fabric;
import dev.verbena.core.diagnostics.Failures;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The settings that a process's properties and environment give. Case and separators in a name don't matter.
public final class Surroundings {
    /// A value, as it was typed.
    ///
    /// @param strength a stronger source wins
    record Given(String text, String source, int strength) {}

    static final int VARIABLE = 1;
    static final int PROPERTY = 2;
    static final int PROGRAM = 3;

    /// Names that belong to the whole process, and are read where they are needed, in just this spelling.
    private static final Pattern ELSEWHERE =
            Pattern.compile("verbena\\.(shm\\.(dir|regions)|mlx5\\.barrier|(library|lab|nio)\\..*)"
                    + "|VERBENA_(SHM_DIR|JDK_FOLDER|(LIBRARY|LAB|NIO)_.*)");

    private static final Pattern OURS = Pattern.compile("(?i)\\s*verbena[._-].*");
    private static final Set<String> WARNED_OF = ConcurrentHashMap.newKeySet();

    private final Map<Option<?>, Given> given = new HashMap<>();

    Surroundings(Map<String, String> variables, Map<String, String> properties, Consumer<String> warner) {
        new TreeMap<>(variables).forEach((name, text) -> take(name, new Given(text, name, VARIABLE), warner));
        new TreeMap<>(properties).forEach((name, text) -> take(name, new Given(text, "-D" + name, PROPERTY), warner));
    }

    /// Reads this process's. An unknown name draws one warning, however many fabrics are opened.
    public static Surroundings current() {
        Properties system = System.getProperties();
        Map<String, String> properties = new HashMap<>();
        system.stringPropertyNames().forEach(name -> properties.put(name, system.getProperty(name, "")));
        return new Surroundings(System.getenv(), properties, warning -> {
            if (WARNED_OF.add(warning)) {
                System.getLogger(Fabric.class.getName()).log(System.Logger.Level.WARNING, warning);
            }
        });
    }

    /// Returns the row that a name stands for, with or without `verbena` before it.
    static @Nullable Option<?> find(String name) {
        String key = keyOf(name);
        return Option.all().stream()
                .filter(option -> key.equals(keyOf(option.name())) || key.equals(keyOf(option.method())))
                .findFirst()
                .orElse(null);
    }

    /// Says that a name is no setting's, and which one was probably meant.
    static String unknown(String name, Function<Option<?>, String> spelling) {
        String key = keyOf(name);
        return Failures.quote(name) + " is not a setting of Verbena; "
                + Option.all().stream()
                        .min(Comparator.comparingInt(option -> distance(key, keyOf(option.name()))))
                        .filter(option -> distance(key, keyOf(option.name())) <= 2)
                        .map(option -> "did you mean " + spelling.apply(option) + "?")
                        .orElse("`verbena info` lists them");
    }

    @Nullable
    Given of(Option<?> option) {
        return given.get(option);
    }

    private void take(String name, Given value, Consumer<String> warner) {
        if (!OURS.matcher(name).matches() || ELSEWHERE.matcher(name).matches()) {
            return;
        }
        Function<Option<?>, String> spelling = value.strength == VARIABLE ? Option::variable : Option::property;
        Option<?> option = find(name);
        if (option == null) {
            warner.accept(unknown(name, spelling));
            return;
        }
        // A blank value counts as unset, except for the secret. A blank secret must be refused as too short, or it
        // would silently turn authentication off.
        if (option.equals(Option.SECRET) ? value.text.isEmpty() : value.text.isBlank()) {
            return;
        }
        Given rival = given.get(option);
        if (rival == null || rival.strength < value.strength || name.equals(spelling.apply(option))) {
            given.put(option, value);
        }
    }

    private static String keyOf(String name) {
        return name.toLowerCase(Locale.ROOT).replaceAll("[-._\\s]", "").replaceFirst("^verbena", "");
    }

    /// Returns how many letters must be added, removed or changed to turn one word into another.
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int changed = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(changed, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[to.length()];
    }
}
