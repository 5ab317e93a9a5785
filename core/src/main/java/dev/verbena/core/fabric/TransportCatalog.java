package dev.verbena.core.fabric;

import dev.verbena.TransportStatus;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.shm.ShmProvider;
import dev.verbena.core.tcp.TcpProvider;
import dev.verbena.spi.Providers;
import dev.verbena.spi.TransportProvider;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The transport providers on the module or class path, in their automatic order.
public final class TransportCatalog {
    /// The provider of each of our transports that lives in another jar.
    private static final Map<String, String> OUR_PROVIDERS = Map.of(
            "verbs", "dev.verbena.verbs.transport.VerbsProvider",
            "mlx5", "dev.verbena.mlx5.transport.Mlx5Provider",
            "gga", "dev.verbena.mlx5.transport.GgaProvider",
            "ofi", "dev.verbena.ofi.transport.OfiProvider");

    private final List<TransportProvider> providers;

    TransportCatalog(List<TransportProvider> providers) {
        this.providers = providers.stream()
                .sorted(Comparator.comparingInt(TransportProvider::rank))
                .toList();
    }

    public static TransportCatalog load() {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider(), new TcpProvider()));
        providers.addAll(Providers.load(TransportProvider.class, List.copyOf(OUR_PROVIDERS.values())));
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
                        + "there is no transport named " + Failures.quote(name) + whyMissing(name) + "; use "
                        + providers.stream().map(TransportProvider::pattern).collect(Collectors.joining(" or ")));
            }
        }
    }

    private static String whyMissing(String name) {
        String family = name.replaceFirst(":.+", "");
        String provider = OUR_PROVIDERS.get(family);
        return provider == null || name.equals("ofi")
                ? ""
                : ", because the class " + provider + " is missing (add the jar verbena-"
                        + family.replace("gga", "mlx5") + ", and keep it whole when shading)";
    }

    TransportProvider providerOf(String name) {
        return providers.stream()
                .filter(provider -> provider.owns(name))
                .findFirst()
                .orElseThrow();
    }
}
