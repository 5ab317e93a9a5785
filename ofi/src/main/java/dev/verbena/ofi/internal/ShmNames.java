package dev.verbena.ofi.internal;

import dev.verbena.ofi.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/// The file behind an address of the `shm` provider.
public final class ShmNames {
    private ShmNames() {}

    /// Throws `IllegalArgumentException` unless the address names a file directly in `/dev/shm`.
    public static Path fileOf(Address address) {
        String name = address.toString().replaceFirst("^.*?://", "");
        if (name.isEmpty() || name.contains("/")) {
            throw new IllegalArgumentException("this is not an address of the shm provider");
        }
        return Path.of("/dev/shm", name);
    }

    public static void unlink(Path file) {
        try {
            Files.deleteIfExists(file);
        } catch (IOException e) {
            System.getLogger(ShmNames.class.getName()).log(System.Logger.Level.DEBUG, "could not remove " + file, e);
        }
    }
}
