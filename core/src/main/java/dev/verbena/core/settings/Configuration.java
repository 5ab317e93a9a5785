package dev.verbena.core.settings;

import static java.util.Objects.requireNonNull;

import dev.verbena.Setting;
import dev.verbena.core.settings.Surroundings.Given;
import dev.verbena.spi.AdapterSettings;
import dev.verbena.spi.MemoryAccount;
import dev.verbena.spi.Settings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// One fabric's settings: the program's, or else its properties', or else its environment's. Belongs to one thread.
public final class Configuration {
    private static final String DEFAULT = "default";
    private static final String PROGRAM = "the program";

    private final Map<Option<?>, Given> fromProgram = new HashMap<>();

    /// The values of the settings at one moment, all of them checked.
    public static final class Resolved {
        private final Map<Option<?>, Given> given = new LinkedHashMap<>();

        public <T> T get(Option<T> option) {
            Given value = requireNonNull(given.get(option));
            return option.parse(trimmed(option, value), value.source());
        }

        /// Returns the property or the variable that gave a value, or null if neither did.
        public @Nullable String outsideSource(Option<?> option) {
            Given value = requireNonNull(given.get(option));
            return value.strength() == 0 || value.strength() == Surroundings.PROGRAM ? null : value.source();
        }

        public List<Setting> describe() {
            List<Setting> all = new ArrayList<>();
            given.forEach((option, value) -> all.add(new DefaultSetting(
                    option.name(),
                    option.equals(Option.SECRET) && !value.text().isEmpty() ? "(hidden)" : trimmed(option, value),
                    value.source())));
            return List.copyOf(all);
        }

        public Settings settings() {
            AdapterSettings adapters = new AdapterSettings(
                    get(Option.DEVICE),
                    get(Option.TRAFFIC_CLASS),
                    get(Option.SERVICE_LEVEL),
                    get(Option.PARTITION_KEY),
                    get(Option.GID_INDEX),
                    get(Option.MTU),
                    get(Option.RETRIES),
                    get(Option.RETRY_TIMEOUT),
                    get(Option.RELAXED_ORDERING),
                    get(Option.FLUSH_WRITES));
            return new Settings(
                    adapters,
                    get(Option.CONNECT_TIMEOUT),
                    get(Option.STALL_TIMEOUT),
                    get(Option.LIVENESS_TIMEOUT),
                    get(Option.CLOSE_TIMEOUT),
                    get(Option.MAX_MESSAGE_SIZE).intValue(),
                    new MemoryAccount(get(Option.MEMORY_LIMIT)));
        }

        /// The secret and its file count as one setting, so this keeps only the one from the stronger source. The file
        /// wins a tie.
        private void keepOneSecret() {
            boolean file = requireNonNull(given.get(Option.SECRET_FILE)).strength()
                    >= requireNonNull(given.get(Option.SECRET)).strength();
            given.put(file ? Option.SECRET : Option.SECRET_FILE, new Given("", DEFAULT, 0));
        }
    }

    /// Takes a value from the program, and checks it at once.
    public void set(Option<?> option, String text) {
        Given value = new Given(text, PROGRAM, Surroundings.PROGRAM);
        if (text.isBlank()) {
            throw new IllegalArgumentException(option.method() + " cannot be empty; give " + option.choices());
        }
        var _ = option.parse(trimmed(option, value), option.method());
        fromProgram.put(option, value);
    }

    public void set(String name, String text) {
        Option<?> option = Surroundings.find(name);
        if (option == null) {
            throw new IllegalArgumentException(Surroundings.unknown(name, Option::name));
        }
        set(option, text);
    }

    public void unset(Option<?> option) {
        fromProgram.remove(option);
    }

    public Resolved resolve(Surroundings surroundings) {
        Given secret = surroundings.of(Option.SECRET);
        if (secret != null && secret.strength() == Surroundings.PROPERTY) {
            throw new IllegalArgumentException(
                    secret.source()
                            + " is refused, as every user can read a command line; use VERBENA_SECRET or -Dverbena.secret.file");
        }
        Resolved resolved = new Resolved();
        for (Option<?> option : Option.all()) {
            Given value = fromProgram.getOrDefault(option, surroundings.of(option));
            resolved.given.put(option, value != null ? value : new Given(option.initial(), DEFAULT, 0));
            var _ = resolved.get(option);
        }
        resolved.keepOneSecret();
        return resolved;
    }

    /// Strips white space from a value. There are two exceptions: a secret file's path that the program gave is used
    /// exactly, and a secret is stripped where it is checked.
    private static String trimmed(Option<?> option, Given value) {
        boolean exact = option.equals(Option.SECRET)
                || (option.equals(Option.SECRET_FILE) && value.strength() == Surroundings.PROGRAM);
        return exact ? value.text() : value.text().strip();
    }
}
