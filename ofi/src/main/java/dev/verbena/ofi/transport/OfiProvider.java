package dev.verbena.ofi.transport;

import static java.util.Objects.requireNonNull;

import dev.verbena.TransportException;
import dev.verbena.ofi.EndpointType;
import dev.verbena.ofi.FabricInfo;
import dev.verbena.ofi.Libfabric;
import dev.verbena.ofi.OfiException;
import dev.verbena.ofi.binding.Exports;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/// Provides a transport for each libfabric provider that has ordered messages and remote memory.
public final class OfiProvider implements TransportProvider {
    private static final String PREFIX = "ofi:";

    /// The providers that are used without being named, in order.
    private static final List<String> HARDWARE = List.of("efa", "cxi", "opx", "verbs");

    private static final List<String> ALWAYS_REPORTED = List.of("efa", "cxi", "verbs", "shm", "tcp");

    /// For `ServiceLoader`.
    public OfiProvider() {}

    @Override
    public String pattern() {
        return PREFIX + "PROVIDER";
    }

    @Override
    public boolean owns(String name) {
        return name.startsWith(PREFIX) && name.substring(PREFIX.length()).matches("[a-z0-9_]+(;[a-z0-9_]+)?");
    }

    @Override
    public int rank() {
        return 300;
    }

    /// Loading libfabric can take 400 ms, which a host with no adapter is spared.
    @Override
    public List<String> automatic() {
        boolean worthLoading = Exports.library().isChosenByUser()
                || Stream.of("/sys/class/infiniband", "/sys/class/cxi").anyMatch(OfiProvider::hasEntries);
        if (!worthLoading) {
            return List.of();
        }
        Set<String> present = Libfabric.isAvailable() ? suitable().keySet() : Set.of("verbs");
        return HARDWARE.stream().filter(present::contains).map(PREFIX::concat).toList();
    }

    @Override
    public List<DefaultTransportStatus> survey() {
        OfiException missing = Libfabric.unavailabilityCause();
        Map<String, List<FabricInfo>> found = missing == null ? suitable() : Map.of();
        List<DefaultTransportStatus> findings = new ArrayList<>();
        Stream.concat(ALWAYS_REPORTED.stream(), found.keySet().stream())
                .distinct()
                .forEach(provider -> {
                    List<FabricInfo> infos = found.getOrDefault(provider, List.of());
                    List<String> details = new ArrayList<>();
                    String reason = missing == null ? null : missing.getMessage();
                    if (missing == null) {
                        details.add("library: libfabric " + Libfabric.version() + " ("
                                + Exports.library().load() + ")");
                        reason = infos.isEmpty() ? absent(provider) : null;
                    }
                    infos.stream().map(info -> "provider: " + info).distinct().forEach(details::add);
                    findings.add(new DefaultTransportStatus(
                            PREFIX + provider, reason, HARDWARE.contains(provider), details));
                });
        return findings;
    }

    @Override
    public Transport open(String name, Settings settings) {
        String provider = name.substring(PREFIX.length());
        try {
            for (EndpointType type : List.of(EndpointType.MSG, EndpointType.RDM)) {
                List<FabricInfo> infos =
                        Libfabric.discover(OfiTransport.hints(type).provider(provider));
                if (!infos.isEmpty()) {
                    return new OfiTransport(infos, settings);
                }
            }
        } catch (OfiException e) {
            throw new TransportException(TransportException.Kind.NO_TRANSPORT, requireNonNull(e.getMessage()), e);
        }
        throw new TransportException(TransportException.Kind.NO_TRANSPORT, absent(provider));
    }

    /// Returns what each core provider offers: its MSG endpoints if it has them, and otherwise its RDM ones.
    private static Map<String, List<FabricInfo>> suitable() {
        Map<String, List<FabricInfo>> found = new TreeMap<>();
        for (EndpointType type : List.of(EndpointType.MSG, EndpointType.RDM)) {
            Libfabric.discover(OfiTransport.hints(type)).stream()
                    .collect(Collectors.groupingBy(ProviderTraits::coreProviderOf))
                    .forEach(found::putIfAbsent);
        }
        return found;
    }

    private static String absent(String provider) {
        return "libfabric " + Libfabric.version() + " has no provider '" + provider + "' with a working device"
                + (HARDWARE.contains(provider)
                        ? "; it needs such an adapter, its driver, and a libfabric built for it"
                        : "; `verbena info` lists the providers that it has");
    }

    private static boolean hasEntries(String folder) {
        String[] entries = new File(folder).list();
        return entries != null && entries.length > 0;
    }
}
