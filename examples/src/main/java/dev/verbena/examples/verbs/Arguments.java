package dev.verbena.examples.verbs;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// Options in the style of the C tools: a dash and a letter, some with a value, and perhaps a host.
final class Arguments {
    private final Map<String, String> given = new HashMap<>();

    /// Takes the letters of the options that have no value.
    Arguments(String[] words, String switches) {
        for (int i = 0; i < words.length; i++) {
            boolean option = words[i].startsWith("-");
            boolean hasValue = option && !switches.contains(words[i].substring(1)) && i + 1 < words.length;
            given.put(option ? words[i] : "host", hasValue ? words[++i] : words[i]);
        }
    }

    @Nullable
    String text(String option) {
        return given.get(option);
    }

    int number(String option, int otherwise) {
        return Integer.parseInt(given.getOrDefault(option, String.valueOf(otherwise)));
    }
}
