package dev.verbena.nio.launch;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.lang.module.Configuration;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReader;
import java.lang.module.ModuleReference;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Loads the modules that lie under `modules/` in the agent's jar into a layer of their own. The application's
/// class loader does not look there, so it may have another Verbena, and it gains none of the agent's rights.
public final class Launcher implements ModuleFinder {
    private static final String DESCRIPTOR = "module-info.class";
    private static final String AGENT = "dev.verbena.nio";

    private final Map<String, ModuleReference> modules = new HashMap<>();

    /// One module's folder in the jar, which stays open.
    private static final class Folder extends ModuleReference implements ModuleReader {
        private final JarFile jar;
        private final String prefix;
        private final URI location;

        Folder(JarFile jar, URI location, String prefix, ModuleDescriptor descriptor) {
            super(descriptor, location);
            this.jar = jar;
            this.prefix = prefix;
            this.location = location;
        }

        @Override
        public ModuleReader open() {
            return this;
        }

        @Override
        public Optional<URI> find(String name) {
            return Optional.ofNullable(jar.getEntry(prefix + name))
                    .map(entry -> URI.create("jar:" + location + "!/" + entry));
        }

        @Override
        public Optional<InputStream> open(String name) throws IOException {
            JarEntry entry = jar.getJarEntry(prefix + name);
            return entry == null ? Optional.empty() : Optional.of(jar.getInputStream(entry));
        }

        @Override
        public Stream<String> list() {
            return jar.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.startsWith(prefix))
                    .map(name -> name.substring(prefix.length()));
        }

        @Override
        public void close() {}
    }

    private Launcher(URI location) throws IOException {
        JarFile jar = new JarFile(Path.of(location).toFile());
        for (JarEntry entry : Collections.list(jar.entries())) {
            if (entry.getName().endsWith(DESCRIPTOR)) {
                try (InputStream in = jar.getInputStream(entry)) {
                    String prefix = entry.getName().replace(DESCRIPTOR, "");
                    ModuleDescriptor descriptor = ModuleDescriptor.read(in, () -> packagesUnder(prefix, jar));
                    modules.put(descriptor.name(), new Folder(jar, location, prefix, descriptor));
                }
            }
        }
    }

    public static void launch(Instrumentation instrumentation, URL jar)
            throws IOException, URISyntaxException, ReflectiveOperationException {
        Launcher finder = new Launcher(jar.toURI());
        ModuleLayer boot = ModuleLayer.boot();
        Configuration resolved = boot.configuration().resolve(finder, ModuleFinder.of(), finder.modules.keySet());
        ModuleLayer.Controller controller =
                ModuleLayer.defineModulesWithOneLoader(resolved, List.of(boot), ClassLoader.getPlatformClassLoader());
        Module agent = controller.layer().findModule(AGENT).orElseThrow();
        controller.addExports(agent, AGENT, Launcher.class.getModule());
        Class.forName(AGENT + ".Agent", true, agent.getClassLoader())
                .getMethod("start", Instrumentation.class)
                .invoke(null, instrumentation);
    }

    @Override
    public Optional<ModuleReference> find(String name) {
        return Optional.ofNullable(modules.get(name));
    }

    @Override
    public Set<ModuleReference> findAll() {
        return Set.copyOf(modules.values());
    }

    /// Only a descriptor that the `jar` tool has seen lists its packages.
    private static Set<String> packagesUnder(String prefix, JarFile jar) {
        return jar.stream()
                .map(JarEntry::getName)
                .filter(name -> name.startsWith(prefix + "dev/") && name.endsWith(".class"))
                .map(name ->
                        name.substring(prefix.length(), name.lastIndexOf('/')).replace('/', '.'))
                .collect(Collectors.toSet());
    }
}
