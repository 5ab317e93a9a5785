package dev.verbena.core.fabric;

import dev.verbena.TransportStatus;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.shm.ShmProvider;
import dev.verbena.core.tcp.TcpProvider;
import dev.verbena.spi.TransportProvider;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The transport providers on the module or class path, in their automatic order.
public final class TransportCatalog {
    private final List<TransportProvider> providers;

    TransportCatalog(List<TransportProvider> providers) {
        this.providers = providers.stream()
                .sorted(Comparator.comparingInt(TransportProvider::rank))
                .toList();
    }

    public static TransportCatalog load() {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider(), new TcpProvider()));
        ServiceLoader.load(TransportProvider.class, TransportCatalog.class.getClassLoader())
                .forEach(providers::add);
        return new TransportCatalog(providers);
    }

    public List<TransportStatus> survey() {
        return providers.stream()
                .<TransportStatus>flatMap(provider -> provider.survey().stream())
                .toList();
    }

    /// Returns the names to use when the user gives none.
    List<String> automatic() {
        return providers.stream()
                .flatMap(provider -> provider.automatic().stream())
                .toList();
    }

    /// Throws for a name that is no transport's.
    ///
    /// @param source the property or the variable that gave the names, if one did
    void requireKnown(List<String> names, @Nullable String source) {
        for (String name : names) {
            if (providers.stream().noneMatch(provider -> provider.owns(name))) {
                throw new IllegalArgumentException((source == null ? "" : "in " + source + ", ")
                        + "there is no transport named " + Failures.quote(name) + "; use "
                        + providers.stream().map(TransportProvider::pattern).collect(Collectors.joining(" or ")));
            }
        }
    }

    TransportProvider providerOf(String name) {
        return providers.stream()
                .filter(provider -> provider.owns(name))
                .findFirst()
                .orElseThrow();
    }
}
