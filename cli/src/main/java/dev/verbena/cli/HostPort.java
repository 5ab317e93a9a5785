package dev.verbena.cli;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/// An address as people write it. It is looked up only when it is used.
public record HostPort(String host, int port) {
    public static final class Converter implements ITypeConverter<HostPort> {
        private static final Pattern ADDRESS = Pattern.compile("(?:\\[([^\\[\\]\\s]+)]|([^:\\[\\]\\s]+)):(\\d{1,5})");

        @Override
        public HostPort convert(String text) {
            Matcher match = ADDRESS.matcher(text.strip());
            int port = match.matches() ? Integer.parseInt(match.group(3)) : 0;
            if (port < 1 || port > 0xFFFF) {
                throw new TypeConversionException("'" + text + "' is not HOST:PORT, such as node7:7471 or [::1]:7471");
            }
            return new HostPort(match.group(1) != null ? match.group(1) : match.group(2), port);
        }
    }

    public static HostPort of(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return new HostPort(
                host.equals("0:0:0:0:0:0:0:0") ? "::" : host.replace("0:0:0:0:0:0:0:", "::"), address.getPort());
    }

    public InetSocketAddress resolve() {
        return new InetSocketAddress(host, port);
    }

    /// Returns each of the host's addresses, or else one that is unresolved.
    public List<InetSocketAddress> resolveAll() {
        try {
            return Stream.of(InetAddress.getAllByName(host))
                    .map(address -> new InetSocketAddress(address, port))
                    .toList();
        } catch (UnknownHostException e) {
            return List.of(InetSocketAddress.createUnresolved(host, port));
        }
    }

    @Override
    public String toString() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
