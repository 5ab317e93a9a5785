package dev.verbena.core.engine;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.TransportStatus;
import dev.verbena.core.shm.ShmProvider;
import dev.verbena.core.tcp.TcpProvider;
import dev.verbena.spi.Settings;
import dev.verbena.spi.TransportProvider;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Collectors;

/// The transport providers on the module or class path, in their automatic order.
public final class Catalog {
    private final List<TransportProvider> providers;

    Catalog(List<TransportProvider> providers) {
        this.providers = providers.stream()
                .sorted(Comparator.comparingInt(TransportProvider::rank))
                .toList();
    }

    public static Catalog load() {
        List<TransportProvider> providers = new ArrayList<>(List.of(new ShmProvider(), new TcpProvider()));
        ServiceLoader.load(TransportProvider.class, Catalog.class.getClassLoader())
                .forEach(providers::add);
        return new Catalog(providers);
    }

    public List<TransportStatus> survey() {
        return providers.stream()
                .<TransportStatus>flatMap(provider -> provider.survey().stream())
                .toList();
    }

    /// Opens the named transports, or the automatic ones if none is named.
    Selection open(List<String> names, Settings settings) {
        names.forEach(this::providerOf);
        Selection selection = new Selection();
        for (String name : names) {
            selection.add(
                    name, EnumSet.allOf(Lane.Role.class), () -> providerOf(name).open(name, settings));
        }
        // A list of transports that carry only memory traffic leaves the message lane automatic.
        boolean memoryOnly = !selection.usable().isEmpty() && !selection.serves(Lane.Role.MESSAGES);
        if (names.isEmpty() || memoryOnly) {
            Set<Lane.Role> roles = memoryOnly ? EnumSet.of(Lane.Role.MESSAGES) : EnumSet.allOf(Lane.Role.class);
            for (TransportProvider provider : providers) {
                provider.automatic().forEach(name -> selection.add(name, roles, () -> provider.open(name, settings)));
            }
        }
        if (selection.usable().isEmpty()) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "no named transport works on this host: " + Selection.explain(selection.unusable()));
        }
        return selection;
    }

    private TransportProvider providerOf(String name) {
        return providers.stream()
                .filter(provider -> provider.owns(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("there is no transport named '" + name + "'; use "
                        + providers.stream().map(TransportProvider::pattern).collect(Collectors.joining(" or "))));
    }
}
