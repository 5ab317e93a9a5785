package dev.verbena.core.upgrade;

import java.net.InetAddress;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// The settings under `verbena.nio`, each from a property or else a variable.
///
/// @param after how many reads and writes a connection makes before it moves
/// @param maxConnections how many connections may have moved, or be moving, at once
/// @param spinNanos the longest that a thread polls before it sleeps
public record UpgradeSettings(
        List<Subnet> subnets, BitSet excludedPorts, int after, int maxConnections, long spinNanos, boolean log) {
    private static volatile @Nullable UpgradeSettings current;

    /// Returns this process's, which are read once.
    ///
    /// @throws IllegalArgumentException with the setting and its choices
    public static UpgradeSettings current() {
        UpgradeSettings known = current;
        if (known == null) {
            known = read(System::getProperty, System::getenv);
            current = known;
        }
        return known;
    }

    public boolean namesSubnets() {
        return !subnets.isEmpty();
    }

    static UpgradeSettings read(
            Function<String, @Nullable String> properties, Function<String, @Nullable String> variables) {
        Source source = new Source(properties, variables);
        return new UpgradeSettings(
                source.get(
                        "subnets",
                        "",
                        "subnets such as 10.1.0.0/16,fd00::/64",
                        text -> items(text).map(Subnet::parse).toList()),
                source.get("exclude.ports", "", "ports such as 8080,9000-9010", UpgradeSettings::ports),
                source.get("after", "256", "a number from 1 up", text -> number(text, 1, Integer.MAX_VALUE)),
                source.get("max.connections", "1024", "a number from 1 up", text -> number(text, 1, Integer.MAX_VALUE)),
                1000L * source.get("spin", "50", "microseconds from 0 to 250", text -> number(text, 0, 250)),
                source.get("log", "off", "on or off", UpgradeSettings::isOn));
    }

    boolean reaches(InetAddress peer) {
        return subnets.stream().anyMatch(subnet -> subnet.contains(peer));
    }

    private record Source(Function<String, @Nullable String> properties, Function<String, @Nullable String> variables) {
        <T> T get(String name, String initial, String choices, Function<String, T> parser) {
            String property = "verbena.nio." + name;
            String variable = property.toUpperCase(Locale.ROOT).replace('.', '_');
            String given = properties.apply(property);
            String text = given != null ? given : variables.apply(variable);
            try {
                return parser.apply(text == null || text.isBlank() ? initial : text.strip());
            } catch (IllegalArgumentException _) {
                throw new IllegalArgumentException(
                        (given != null ? "-D" + property : variable) + " cannot be \"" + text + "\"; give " + choices);
            }
        }
    }

    private static Stream<String> items(String text) {
        return Stream.of(text.split(",", -1)).map(String::strip).filter(item -> !item.isEmpty());
    }

    private static BitSet ports(String text) {
        BitSet ports = new BitSet();
        for (String item : items(text).toList()) {
            String[] ends = item.split("-", 2);
            int first = number(ends[0], 1, 65_535);
            ports.set(first, number(ends[ends.length - 1], first, 65_535) + 1);
        }
        return ports;
    }

    private static int number(String text, int least, int most) {
        int value = Integer.parseInt(text.strip());
        if (value < least || value > most) {
            throw new IllegalArgumentException(text);
        }
        return value;
    }

    private static boolean isOn(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "on", "true" -> true;
            case "off", "false" -> false;
            default -> throw new IllegalArgumentException(text);
        };
    }
}
