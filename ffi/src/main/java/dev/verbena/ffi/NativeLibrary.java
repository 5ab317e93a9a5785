package dev.verbena.ffi;

import static dev.verbena.ffi.libc.Libc.RTLD_NOW;

import dev.verbena.ffi.libc.Libc;
import java.lang.foreign.Linker;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/// A shared library that is opened at its first use, once, and never closed. Thread-safe.
///
/// Unloading is never safe: a library may have left a signal handler or a thread behind.
public final class NativeLibrary {
    /// The C library that the JVM already runs on.
    public static final NativeLibrary LIBC = new NativeLibrary("c", List.of(), "", Map.of());

    private final String name;
    private final List<String> files;
    private final String remedy;
    private final Map<String, String> environment;

    private long handle;
    private String openedFile = "";
    private @Nullable String failure;

    /// Describes a library without opening it.
    ///
    /// @param name the short name, as in the `verbena.library.NAME` setting
    /// @param files the names to try, the versioned one first
    /// @param remedy what to install, as the end of a sentence
    /// @param environment variables that the library needs before it loads, unless the user set them
    public NativeLibrary(String name, List<String> files, String remedy, Map<String, String> environment) {
        this.name = name;
        this.files = files;
        this.remedy = remedy;
        this.environment = environment;
    }

    /// Declares a function, at its default symbol version.
    public CFunction function(String prototype) {
        return new CFunction(this, Prototype.parse(prototype), null);
    }

    /// Declares a function at the symbol version whose struct layouts the binding was written for. Unless the
    /// loader [#choosesVersions], the binding must check that the default one suits it.
    public CFunction function(String prototype, String version) {
        return new CFunction(this, Prototype.parse(prototype), version);
    }

    /// Declares a function that ends in `...`, with the extra integers or pointers that we pass.
    public CFunction variadic(String prototype, String... extra) {
        return new CFunction(this, Prototype.parse(prototype).withVariadic(extra), null);
    }

    /// Opens the library if need be, and returns the name or path that opened.
    ///
    /// @throws UnavailableException with the loader's reason for every candidate
    public synchronized String load() {
        NativeAccess.require();
        if (handle == 0 && failure == null) {
            failure = open();
        }
        if (failure != null) {
            throw new UnavailableException(failure);
        }
        return openedFile;
    }

    /// Returns whether the user named a file for this library.
    public boolean isChosenByUser() {
        return setting() != null;
    }

    /// Returns whether a symbol's version can be chosen. musl has no `dlvsym`, and gives each function's default.
    public static boolean choosesVersions() {
        return !Boolean.getBoolean("verbena.lab.withoutDlvsym") && Libc.dlvsym.exists();
    }

    long symbol(String symbol, @Nullable String wanted) {
        if (files.isEmpty()) {
            NativeAccess.require();
            return Linker.nativeLinker()
                    .defaultLookup()
                    .find(symbol)
                    .orElseThrow(() -> new UnavailableException("the C library has no function " + symbol))
                    .address();
        }
        String file = load();
        String version = choosesVersions() ? wanted : null;
        long address;
        try (Scratch scratch = new Scratch()) {
            address = version == null
                    ? Libc.dlsym.call(handle, scratch.string(symbol))
                    : Libc.dlvsym.call(handle, scratch.string(symbol), scratch.string(version));
        }
        if (address == 0) {
            throw new UnavailableException(file + " has no function " + symbol
                    + (version == null ? "" : " of version " + version) + "; install a release of lib" + name
                    + " that has it");
        }
        return address;
    }

    private @Nullable String open() {
        String chosen = setting();
        List<String> reasons = new ArrayList<>();
        SignalGuard.setDefaults(environment);
        for (String file : chosen == null ? files : List.of(chosen)) {
            handle = SignalGuard.around(() -> dlopen(file, reasons));
            if (handle != 0) {
                openedFile = file;
                return null;
            }
        }
        String settings = "-D" + property() + " or " + variable();
        return "lib" + name + " could not be loaded (" + String.join("; ", reasons) + "); "
                + (chosen == null ? remedy + ", or give its path in " + settings : "correct or remove " + settings);
    }

    private static long dlopen(String file, List<String> reasons) {
        try (Scratch scratch = new Scratch()) {
            // Finding dlerror makes the JVM call the loader, which would erase the text that we want.
            Libc.dlerror.call();
            long opened = Libc.dlopen.call(scratch.string(file), RTLD_NOW);
            if (opened == 0) {
                String reason = RawMemory.getString(Libc.dlerror.call());
                reasons.add(reason.startsWith(file) ? reason : file + ": " + reason);
            }
            return opened;
        }
    }

    private @Nullable String setting() {
        String value = System.getProperty(property(), System.getenv(variable()));
        return value == null || value.isBlank() ? null : value;
    }

    private String property() {
        return "verbena.library." + name;
    }

    private String variable() {
        return "VERBENA_LIBRARY_" + name.toUpperCase(Locale.ROOT);
    }
}
