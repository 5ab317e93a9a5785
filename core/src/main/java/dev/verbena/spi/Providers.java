package dev.verbena.spi;

import dev.verbena.Fabric;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;

/// Finds the implementations of a service, even in a jar that was shaded without care for its service files.
public final class Providers {
    private Providers() {}

    /// Returns what `ServiceLoader` finds, and any of the named classes that it missed. A tool that relocates a class
    /// rewrites its name in the caller's string too.
    public static <T> List<T> load(Class<T> service, List<String> ourClasses) {
        ClassLoader loader = Providers.class.getClassLoader();
        Map<String, T> found = new LinkedHashMap<>();
        try {
            ServiceLoader.load(service, loader)
                    .forEach(provider -> found.put(provider.getClass().getName(), provider));
        } catch (ServiceConfigurationError e) {
            warn("a service file for " + service.getSimpleName(), e);
        }
        // Modules cannot be shaded, and do not open their providers to us.
        for (String name : service.getModule().isNamed() ? List.<String>of() : ourClasses) {
            try {
                if (!found.containsKey(name)) {
                    found.put(
                            name,
                            Class.forName(name, true, loader)
                                    .asSubclass(service)
                                    .getConstructor()
                                    .newInstance());
                }
            } catch (ClassNotFoundException absent) {
                // Its jar is optional.
            } catch (ReflectiveOperationException | LinkageError | ClassCastException e) {
                warn(name, e);
            }
        }
        return List.copyOf(found.values());
    }

    private static void warn(String what, Throwable cause) {
        System.getLogger(Fabric.class.getName())
                .log(
                        System.Logger.Level.WARNING,
                        "cannot load " + what + " (" + cause + "); keep Verbena's classes whole when shading");
    }
}
