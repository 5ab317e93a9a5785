package dev.verbena.cli.info;

import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDeviceInfo;
import dev.verbena.cuda.CudaDeviceInfo.Feature;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;

/// The part of `info` that shows each GPU's routes, or the one reason why there is no GPU.
final class GpuReport {
    /// A way for a GPU's bytes to go, and what it needs.
    private record Way(String name, String use, @Nullable Feature needed) {
        @Nullable
        String whyNotOn(CudaDeviceInfo gpu) {
            return needed == null ? null : gpu.whyNot(needed);
        }
    }

    private static final List<Way> WAYS = List.of(
            new Way("ipc", "to other processes of this host, on shm", Feature.IPC),
            new Way("dmabuf", "direct, through an adapter", Feature.DMABUF),
            new Way("peer-memory", "direct, through an adapter", Feature.PEER_MEMORY),
            new Way("staged", "through pinned host memory, on every transport", null),
            new Way(
                    "stream",
                    "rung and awaited by a CUDA stream, on DEVX queue pairs",
                    Feature.STREAM_MEMORY_OPERATIONS));

    private GpuReport() {}

    static void printText() {
        System.out.printf("%nGPUs%n");
        if (Cuda.unavailability() != null) {
            System.out.println("  none: " + Cuda.unavailability());
        }
        for (CudaDeviceInfo gpu : Cuda.devices()) {
            System.out.printf(
                    "  %d: %s at %s, %d MiB%n", gpu.ordinal(), gpu.name(), gpu.pciAddress(), gpu.totalMemory() >> 20);
            for (Way way : WAYS) {
                String reason = way.whyNotOn(gpu);
                System.out.printf("    %-12s %s%n", way.name(), reason == null ? "yes, " + way.use() : "no: " + reason);
            }
        }
    }

    static void write(JsonGenerator out) {
        out.writeStringProperty("gpus_reason", Cuda.unavailability()).writeArrayPropertyStart("gpus");
        for (CudaDeviceInfo gpu : Cuda.devices()) {
            out.writeStartObject()
                    .writeNumberProperty("ordinal", gpu.ordinal())
                    .writeStringProperty("name", gpu.name())
                    .writeStringProperty("pci_address", gpu.pciAddress())
                    .writeNumberProperty("memory_bytes", gpu.totalMemory())
                    .writeArrayPropertyStart("routes");
            for (Way way : WAYS) {
                out.writeStartObject()
                        .writeStringProperty("name", way.name())
                        .writeBooleanProperty("available", way.whyNotOn(gpu) == null)
                        .writeStringProperty("reason", way.whyNotOn(gpu))
                        .writeEndObject();
            }
            out.writeEndArray().writeEndObject();
        }
        out.writeEndArray();
    }
}
