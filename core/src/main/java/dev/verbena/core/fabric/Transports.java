package dev.verbena.core.fabric;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.handshake.Selection;
import dev.verbena.core.memory.ShareTable;
import dev.verbena.core.path.PortChooser;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/// One fabric's transports, each opened when it is first wanted. Thread-safe.
final class Transports implements Selection.Source {
    /// For connections that name none.
    final Selection usual;

    private final TransportCatalog catalog;
    private final Settings settings;
    private final ShareTable shares;
    private final Map<String, PortChooser> opened = new LinkedHashMap<>();
    private final Map<List<String>, Selection> selections = new HashMap<>();

    /// Empty if any may be used.
    private final Set<String> allowed = new HashSet<>();

    Transports(TransportCatalog catalog, List<String> names, Settings settings, ShareTable shares) {
        this.catalog = catalog;
        this.settings = settings;
        this.shares = shares;
        usual = choose(names);
        if (!names.isEmpty()) {
            allowed.addAll(names);
            allowed.addAll(usual.names());
        }
    }

    @Override
    public void requireKnown(List<String> names) {
        catalog.requireKnown(names, null);
    }

    @Override
    public Selection select(List<String> names) {
        if (names.isEmpty()) {
            return usual;
        }
        synchronized (this) {
            return selections.computeIfAbsent(names, this::choose);
        }
    }

    synchronized void close() {
        opened.values().forEach(ports -> ports.transport.close());
    }

    private Selection choose(List<String> names) {
        Selection selection = new Selection();
        names.forEach(name -> selection.add(name, EnumSet.allOf(Lane.Role.class), () -> open(name)));
        // A list of transports that carry only memory traffic leaves the message lane automatic.
        boolean memoryOnly = !selection.usable().isEmpty() && !selection.serves(Lane.Role.MESSAGES);
        if (names.isEmpty() || memoryOnly) {
            Set<Lane.Role> roles = memoryOnly ? EnumSet.of(Lane.Role.MESSAGES) : EnumSet.allOf(Lane.Role.class);
            catalog.automatic().forEach(name -> selection.add(name, roles, () -> open(name)));
        }
        if (selection.usable().isEmpty()) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT,
                    "no named transport works on this host: " + Selection.explain(selection.unusable()));
        }
        return selection;
    }

    private PortChooser open(String name) {
        if (!allowed.isEmpty() && !allowed.contains(name)) {
            throw new TransportException(
                    TransportException.Kind.NO_TRANSPORT, "the fabric's list leaves it out; name it there too");
        }
        return opened.computeIfAbsent(name, _ -> {
            Transport transport = catalog.providerOf(name).open(name, settings);
            transport.devices().forEach(shares::putInKeys);
            return new PortChooser(transport, settings.adapters().devices());
        });
    }
}
