package dev.verbena.spi;

import java.util.List;

/// A family of GPUs, found by `ServiceLoader`. It must load no native library.
public interface GpuProvider {
    /// Returns the PCI addresses, as sysfs spells them, of the GPUs that this process has open.
    List<String> inUse();
}
