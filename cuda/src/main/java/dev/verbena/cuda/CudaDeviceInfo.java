package dev.verbena.cuda;

import dev.verbena.cuda.internal.DefaultCudaDeviceInfo;
import org.jspecify.annotations.Nullable;

/// What a GPU is, and what it can do. Immutable.
@SuppressWarnings("exports")
public sealed interface CudaDeviceInfo permits DefaultCudaDeviceInfo {
    /// What a GPU or its driver may lack. Later releases may add more.
    enum Feature {
        /// Other processes of the host can map its memory.
        IPC,
        /// An adapter can reach its memory as a dmabuf.
        DMABUF,
        /// An adapter can reach its memory through the kernel module nvidia-peermem.
        PEER_MEMORY,
        /// Its streams can ring an adapter's doorbell, and wait for a completion.
        STREAM_MEMORY_OPERATIONS
    }

    int ordinal();

    String name();

    /// Returns its place on the bus as sysfs spells it, such as `0000:3b:00.0`.
    String pciAddress();

    long totalMemory();

    /// Returns why it lacks a feature, with the remedy, or null if it has it.
    @Nullable
    String whyNot(Feature feature);
}
