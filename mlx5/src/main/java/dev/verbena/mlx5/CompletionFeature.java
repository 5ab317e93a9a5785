package dev.verbena.mlx5;

/// What libmlx5 can add to a completion queue. Later releases may add more.
public enum CompletionFeature {
    /// Completions carry `WorkCompletion.flowTag`.
    FLOW_TAGS,
    /// Entries have 128 bytes, not 64.
    WIDE_ENTRIES,
    /// Entries are padded to 128 bytes, for processors with cache lines of that size. See
    /// [Mlx5Attributes#hasCompletionPadding].
    PADDED_ENTRIES,
    /// Runs of receives are compressed, and each keeps its hash. libmlx5 cannot expand them, so the queue
    /// refuses to be polled: it is for code that reads [Mlx5Device#ringOf].
    COMPRESSED_WITH_HASHES,
    /// Like [#COMPRESSED_WITH_HASHES], and each keeps its checksum instead.
    COMPRESSED_WITH_CHECKSUMS
}
