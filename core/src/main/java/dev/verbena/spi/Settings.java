package dev.verbena.spi;

import java.time.Duration;

/// A fabric's options, as [dev.verbena.Fabric.Builder] describes them.
public record Settings(
        AdapterSettings adapters,
        Duration connectTimeout,
        Duration stallTimeout,
        Duration livenessTimeout,
        Duration closeTimeout,
        int maxMessageSize,
        MemoryAccount memory) {}
