package dev.verbena.core.fabric;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.Setting;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.handshake.Secret;
import dev.verbena.core.settings.Configuration;
import dev.verbena.core.settings.Option;
import dev.verbena.core.settings.Surroundings;
import dev.verbena.core.settings.Values;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/// Collects a fabric's options.
public final class DefaultFabricBuilder implements Fabric.Builder {
    private final Configuration configuration = new Configuration();

    /// Kept as it was given, since it may be of another file system.
    private @Nullable Path secretFile;

    @Override
    public Fabric.Builder transports(String... names) {
        if (names.length > 0) {
            return set(Option.TRANSPORT, String.join(",", names));
        }
        configuration.unset(Option.TRANSPORT);
        return this;
    }

    @Override
    public Fabric.Builder device(String names) {
        return set(Option.DEVICE, names);
    }

    @Override
    public Fabric.Builder trafficClass(int value) {
        return set(Option.TRAFFIC_CLASS, value);
    }

    @Override
    public Fabric.Builder serviceLevel(int level) {
        return set(Option.SERVICE_LEVEL, level);
    }

    @Override
    public Fabric.Builder partitionKey(int key) {
        return set(Option.PARTITION_KEY, key);
    }

    @Override
    public Fabric.Builder gidIndex(int index) {
        return set(Option.GID_INDEX, index);
    }

    @Override
    public Fabric.Builder mtu(int bytes) {
        return set(Option.MTU, bytes);
    }

    @Override
    public Fabric.Builder retries(int count) {
        return set(Option.RETRIES, count);
    }

    @Override
    public Fabric.Builder retryTimeout(Duration timeout) {
        return set(Option.RETRY_TIMEOUT, Values.show(timeout));
    }

    @Override
    public Fabric.Builder relaxedOrdering(boolean wanted) {
        return set(Option.RELAXED_ORDERING, wanted);
    }

    @Override
    public Fabric.Builder flushWrites(boolean wanted) {
        return set(Option.FLUSH_WRITES, wanted);
    }

    @Override
    public Fabric.Builder connectTimeout(Duration timeout) {
        return set(Option.CONNECT_TIMEOUT, Values.show(timeout));
    }

    @Override
    public Fabric.Builder stallTimeout(Duration timeout) {
        return set(Option.STALL_TIMEOUT, Values.show(timeout));
    }

    @Override
    public Fabric.Builder livenessTimeout(Duration timeout) {
        return set(Option.LIVENESS_TIMEOUT, Values.show(timeout));
    }

    @Override
    public Fabric.Builder closeTimeout(Duration timeout) {
        return set(Option.CLOSE_TIMEOUT, Values.show(timeout));
    }

    @Override
    public Fabric.Builder maxEndpoints(int most) {
        return set(Option.MAX_ENDPOINTS, most);
    }

    @Override
    public Fabric.Builder maxMessageSize(int bytes) {
        return set(Option.MAX_MESSAGE_SIZE, bytes);
    }

    @Override
    public Fabric.Builder memoryLimit(long bytes) {
        return set(Option.MEMORY_LIMIT, bytes);
    }

    @Override
    public Fabric.Builder secret(String secret) {
        configuration.unset(Option.SECRET_FILE);
        return set(Option.SECRET, secret);
    }

    @Override
    public Fabric.Builder secretFile(Path file) {
        secretFile = file;
        return set(Option.SECRET_FILE, file);
    }

    @Override
    public Fabric.Builder set(String name, String value) {
        configuration.set(name, value);
        return this;
    }

    @Override
    public List<Setting> settings() {
        return configuration.resolve(Surroundings.current()).describe();
    }

    @Override
    public Fabric open() {
        Configuration.Resolved values = configuration.resolve(Surroundings.current());
        EndpointLimit limit = new EndpointLimit(secretOf(values), values.get(Option.MAX_ENDPOINTS));
        TransportCatalog catalog = TransportCatalog.load();
        List<String> names = values.get(Option.TRANSPORT);
        catalog.requireKnown(names, values.outsideSource(Option.TRANSPORT));
        return new DefaultFabric(values.settings(), catalog, names, limit);
    }

    private @Nullable Secret secretOf(Configuration.Resolved values) {
        String file = values.get(Option.SECRET_FILE);
        if (!file.isEmpty()) {
            return Secret.fromFile(
                    secretFile != null && secretFile.toString().equals(file) ? secretFile : Path.of(file));
        }
        String text = values.get(Option.SECRET);
        return text.isEmpty()
                ? null
                : Secret.of(text, Objects.requireNonNullElse(values.outsideSource(Option.SECRET), "the program"));
    }

    private Fabric.Builder set(Option<?> option, Object value) {
        configuration.set(option, requireNonNull(value, option.method()).toString());
        return this;
    }
}
