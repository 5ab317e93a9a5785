package dev.verbena.verbs.internal;

/// Something that a vendor's module keeps for a device, and that the library may use until its context is closed.
public interface VendorResource {
    /// Runs once, after the context is closed.
    void free();
}
