package dev.verbena.spark.internal.common;

import java.util.Locale;

/// Why Spark fetched a block itself. The order is part of the [Protocol].
public enum Fallback {
    NOT_FOUND("the owner has no such block"),
    FILE_LIMIT("the owner can share no more files now; see its log"),
    MEMORY_LIMIT("the buffers are all in use; raise spark.verbena.memory.limit"),
    UNSUITABLE("it would be no faster through Verbena"),
    STARTING("Verbena is still starting or connecting"),
    UNAVAILABLE("Verbena could not start in this executor"),
    NO_PLUGIN("Verbena does not run in the owner, or not yet"),
    NO_TRANSPORT("neither shm nor RDMA reaches the owner"),
    TRANSPORT_FAILURE("the connection failed"),
    DISK_FAILURE("a large block could not be written to the local disk");

    public final String explanation;

    Fallback(String explanation) {
        this.explanation = explanation;
    }

    /// Returns its name in metrics and logs.
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /// Returns whether a healthy job meets it too.
    boolean isRoutine() {
        return this == STARTING || this == UNSUITABLE || this == NO_PLUGIN;
    }
}
