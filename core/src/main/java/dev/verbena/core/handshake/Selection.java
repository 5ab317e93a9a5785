package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.path.PortChooser;
import dev.verbena.spi.Transport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/// The transports that a connection may use, in order of preference. Not changed once it is in use.
public final class Selection {
    /// A fabric's transports.
    public interface Source {
        /// Throws `IllegalArgumentException` for a name that is no transport's.
        void requireKnown(List<String> names);

        /// Returns the transports for a connection that names some, or none.
        Selection select(List<String> names);
    }

    /// A transport, and the lanes that it may be chosen for.
    public record Candidate(String name, PortChooser ports, Set<Lane.Role> roles) {
        Transport transport() {
            return ports.transport;
        }

        Hello.Offer offer() {
            return new Hello.Offer(name, protocol(transport().linkFormat()));
        }

        /// Returns the name under which the handshake offers this transport. A later link format gets a suffix, because
        /// the first release does not check the format and would misread the link's address.
        private String protocol(int format) {
            return (transport().speaksAs().isEmpty() ? name : transport().speaksAs())
                    + (format == 1 ? "" : "/" + format);
        }
    }

    private final List<Candidate> usable = new ArrayList<>();
    private final Map<String, String> unusable = new LinkedHashMap<>();

    /// Puts reasons, by transport, into one clause.
    public static String explain(Map<String, String> reasons) {
        return reasons.entrySet().stream()
                .map(entry -> entry.getKey() + " (" + entry.getValue() + ")")
                .collect(Collectors.joining(", "));
    }

    public void add(String name, Set<Lane.Role> allowed, Supplier<PortChooser> opener) {
        if (find(name) != null) {
            return;
        }
        try {
            PortChooser ports = opener.get();
            Set<Lane.Role> roles = EnumSet.copyOf(allowed);
            roles.retainAll(ports.transport.roles());
            usable.add(new Candidate(name, ports, roles));
        } catch (TransportException e) {
            unusable.put(name, Failures.reason(e));
        }
    }

    public List<Candidate> usable() {
        return usable;
    }

    public Map<String, String> unusable() {
        return unusable;
    }

    public List<String> names() {
        return usable.stream().map(Candidate::name).toList();
    }

    public boolean serves(Lane.Role role) {
        return usable.stream().anyMatch(candidate -> candidate.roles().contains(role));
    }

    @Nullable
    private Candidate find(String name) {
        return usable.stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElse(null);
    }

    /// Returns the transport that answers a client's: the same one, or else one that speaks as it does.
    @Nullable
    Candidate answering(Hello.Offer offer) {
        return usable.stream()
                .filter(candidate -> candidate.offer().protocol().equals(offer.protocol()))
                .min(Comparator.comparing(candidate -> !candidate.name().equals(offer.name())))
                .orElse(null);
    }

    static String olderPeer(String side) {
        return "the " + side
                + " runs an older release of Verbena, whose link format differs; upgrade it, or add tcp at both ends";
    }

    /// Tells a client why this fabric will not use a transport.
    String whyNot(Hello.Offer offer) {
        if (usable.stream().anyMatch(candidate -> candidate.protocol(1).equals(offer.protocol()))) {
            return olderPeer("client");
        }
        return unusable.getOrDefault(
                offer.name(), "it is not allowed; name it there too, or use " + String.join(" or ", names()));
    }
}
