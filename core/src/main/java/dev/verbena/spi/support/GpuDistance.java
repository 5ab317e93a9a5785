package dev.verbena.spi.support;

import static java.util.Objects.requireNonNullElse;

import dev.verbena.spi.GpuProvider;
import dev.verbena.spi.Providers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/// How far an adapter is, in the tree of PCI devices, from the GPUs that this process has open. Thread-safe.
public final class GpuDistance {
    /// Each distance is a multiple of this, which leaves the lowest bit for the thread's own nearness.
    public static final int STEP = 2;

    /// Distances for an adapter that shares no bridge with the GPU. Both exceed the depth of any PCI tree.
    private static final int OTHER_BRIDGE_ON_THE_SAME_NODE = 100;

    private static final int UNKNOWN_OR_OTHER_NODE = 200;

    private static final List<GpuProvider> PROVIDERS =
            Providers.load(GpuProvider.class, List.of("dev.verbena.cuda.internal.CudaProvider"));

    private GpuDistance() {}

    /// Returns the distance to the nearest of them, or 0 if none is open.
    ///
    /// @param adapter the folder in sysfs of the adapter's PCI function, or a link to it
    public static int of(Path adapter) {
        return STEP
                * PROVIDERS.stream()
                        .flatMap(provider -> provider.inUse().stream())
                        .mapToInt(gpu -> between(folderOf(gpu), adapter))
                        .min()
                        .orElse(0);
    }

    /// Returns the folder of a PCI address such as `0000:3b:00.0`. libibverbs reads `SYSFS_PATH` too.
    public static Path folderOf(String pciAddress) {
        return Path.of(requireNonNullElse(System.getenv("SYSFS_PATH"), "/sys"), "bus/pci/devices", pciAddress);
    }

    /// Counts the bridges that the GPU's traffic climbs, so all adapters behind one switch are equally near.
    private static int between(Path gpuLink, Path adapterLink) {
        try {
            Path gpu = gpuLink.toRealPath();
            Path adapter = adapterLink.toRealPath();
            int climbed = 0;
            for (Path above = gpu; above != null && !above.endsWith("devices"); above = above.getParent()) {
                if (adapter.startsWith(above)
                        && String.valueOf(above.getFileName()).contains(":")) {
                    return climbed;
                }
                climbed++;
            }
            return nodeOf(gpu).equals(nodeOf(adapter)) ? OTHER_BRIDGE_ON_THE_SAME_NODE : UNKNOWN_OR_OTHER_NODE;
        } catch (IOException hidden) {
            return UNKNOWN_OR_OTHER_NODE;
        }
    }

    private static String nodeOf(Path device) throws IOException {
        return Files.readString(device.resolve("numa_node"));
    }
}
