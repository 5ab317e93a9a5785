package dev.verbena.core.fabric;

import static java.util.Objects.requireNonNull;

import dev.verbena.Fabric;
import dev.verbena.core.endpoint.EndpointLimit;
import dev.verbena.core.handshake.Secret;
import dev.verbena.spi.MemoryAccount;
import dev.verbena.spi.Settings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/// Collects a fabric's options.
public final class DefaultFabricBuilder implements Fabric.Builder {
    /// Longer than anyone waits, and short enough for arithmetic in nanoseconds.
    private static final Duration FOR_EVER = Duration.ofDays(36_500);

    private List<String> transports = List.of();
    private @Nullable String device;
    private @Nullable Path secretFile;
    private long memoryLimit = Long.MAX_VALUE;
    private int maxEndpoints = 65_536;
    private Duration connectTimeout = Duration.ofSeconds(10);
    private Duration stallTimeout = Duration.ofSeconds(30);
    private Duration livenessTimeout = Duration.ofSeconds(15);
    private Duration closeTimeout = Duration.ofSeconds(5);

    @Override
    public Fabric.Builder transports(String... names) {
        transports = parseNames(names);
        return this;
    }

    @Override
    public Fabric.Builder device(String name) {
        device = requireNonNull(name, "name");
        return this;
    }

    @Override
    public Fabric.Builder connectTimeout(Duration timeout) {
        connectTimeout = atLeast(Duration.ofMillis(1), timeout, "connect");
        return this;
    }

    @Override
    public Fabric.Builder stallTimeout(Duration timeout) {
        stallTimeout = atLeast(Duration.ofMillis(1), timeout, "stall");
        return this;
    }

    @Override
    public Fabric.Builder livenessTimeout(Duration timeout) {
        livenessTimeout = atLeast(Duration.ofSeconds(2), timeout, "liveness");
        return this;
    }

    @Override
    public Fabric.Builder closeTimeout(Duration timeout) {
        closeTimeout = atLeast(Duration.ofMillis(1), timeout, "close");
        return this;
    }

    @Override
    public Fabric.Builder secretFile(Path file) {
        secretFile = requireNonNull(file, "file");
        return this;
    }

    @Override
    public Fabric.Builder maxEndpoints(int most) {
        if (most < 1) {
            throw new IllegalArgumentException("a fabric needs room for at least one endpoint, not " + most);
        }
        maxEndpoints = most;
        return this;
    }

    @Override
    public Fabric.Builder memoryLimit(long bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("a memory limit must be positive, not " + bytes);
        }
        memoryLimit = bytes;
        return this;
    }

    @Override
    public Fabric open() {
        Settings settings = new Settings(
                device, connectTimeout, stallTimeout, livenessTimeout, closeTimeout, new MemoryAccount(memoryLimit));
        Secret secret = secretFile == null ? Secret.fromEnvironment() : Secret.fromFile(secretFile);
        return new DefaultFabric(
                settings, TransportCatalog.load(), transports, new EndpointLimit(secret, maxEndpoints));
    }

    static List<String> parseNames(String... names) {
        return Stream.of(names)
                .flatMap(list -> Stream.of(list.split(",", -1)))
                .map(name -> name.strip().toLowerCase(Locale.ROOT))
                .distinct()
                .toList();
    }

    static Duration atLeast(Duration least, Duration timeout, String which) {
        if (timeout.compareTo(least) < 0) {
            throw new IllegalArgumentException(
                    "the " + which + " timeout must be at least " + least.toMillis() + " ms");
        }
        return timeout.compareTo(FOR_EVER) < 0 ? timeout : FOR_EVER;
    }
}
