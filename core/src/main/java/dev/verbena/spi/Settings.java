package dev.verbena.spi;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/// A fabric's options, as [dev.verbena.Fabric.Builder] describes them.
public record Settings(
        @Nullable String device,
        Duration connectTimeout,
        Duration stallTimeout,
        Duration livenessTimeout,
        Duration closeTimeout,
        MemoryAccount memory) {}
