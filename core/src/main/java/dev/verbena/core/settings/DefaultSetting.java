package dev.verbena.core.settings;

import dev.verbena.Setting;

/// A setting in force.
public record DefaultSetting(String name, String value, String source) implements Setting {
    @Override
    public String toString() {
        return name + " = " + value + " (" + source + ")";
    }
}
