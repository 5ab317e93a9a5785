package dev.verbena.ffi;

import dev.verbena.ffi.libc.Libc;

/// The variables that C libraries see. `System.getenv` has only a copy from the JVM's start.
public final class Environment {
    private Environment() {}

    /// Sets a variable, unless the user has.
    public static synchronized void setDefault(String name, String value) {
        try (Scratch scratch = new Scratch()) {
            Libc.setenv.call(scratch.string(name), scratch.string(value), 0);
        }
    }

    /// Returns the empty string for a variable that is not set.
    public static synchronized String get(String name) {
        try (Scratch scratch = new Scratch()) {
            long value = Libc.getenv.call(scratch.string(name));
            return value == 0 ? "" : RawMemory.getString(value);
        }
    }
}
