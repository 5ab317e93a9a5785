package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ENODATA;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ofi.binding.Constants.FI_SOURCE;
import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.CFunction;
import dev.verbena.ffi.Environment;
import dev.verbena.ffi.NativeLibrary;
import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ffi.UnavailableException;
import dev.verbena.ofi.binding.Exports;
import java.util.List;
import org.jspecify.annotations.Nullable;

/// The libfabric library, which is loaded at the first call here. Thread-safe.
@SuppressWarnings("exports")
public final class Libfabric {
    private static final int OLDEST = version(1, 17);

    /// The first with dmabufs. By then `shm` no longer shared locks between processes.
    static final int V1_20 = version(1, 20);

    /// Up to here, the default versions of the functions only add to the ends of the structs that we know.
    private static final int NEWEST_KNOWN_MAJOR = 2;

    private Libfabric() {}

    public static boolean isAvailable() {
        return unavailabilityCause() == null;
    }

    /// Returns why libfabric cannot be used, with the remedy, or null if it can.
    public static @Nullable OfiException unavailabilityCause() {
        try {
            apiVersion();
            return null;
        } catch (OfiException e) {
            return e;
        }
    }

    /// Returns the library's version, such as `1.17`.
    public static String version() {
        apiVersion();
        return show((int) Exports.fi_version.call());
    }

    /// Returns what matches the hints, the best first. The list is empty if nothing does.
    ///
    /// @throws OfiException if libfabric is unavailable, or refuses the hints
    public static List<FabricInfo> discover(Hints hints) {
        int api = apiVersion();
        long wanted = hints.toNative();
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            long node = scratch.string(hints.node);
            long service = scratch.string(hints.service);
            // The first call loads the providers that are separate libraries, with all that they link.
            long status = SignalGuard.around(() ->
                    Exports.fi_getinfo.call(api, node, service, hints.nodeIsLocal ? FI_SOURCE : 0, wanted, result));
            if (status == -ENODATA) {
                return List.of();
            }
            OfiException.check("fi_getinfo", status);
            // Some providers ignore the domain that was asked for.
            return FabricInfo.adoptAll(RawMemory.getLong(result), hints).stream()
                    .filter(info -> hints.domain == null || hints.domain.equals(info.domainName()))
                    .toList();
        } finally {
            Exports.fi_freeinfo.call(wanted);
        }
    }

    /// Returns the version of the API to ask for: the oldest that has every feature the library can give us.
    static int apiVersion() {
        try {
            String file = Exports.library().load();
            int found = (int) Exports.fi_version.call();
            if (found < OLDEST) {
                throw new OfiException(
                        ENOSYS, file + " is libfabric " + show(found) + "; install " + show(OLDEST) + " or later");
            }
            if (found >>> 16 > NEWEST_KNOWN_MAJOR && !NativeLibrary.choosesVersions()) {
                throw new OfiException(
                        ENOSYS,
                        file + " is libfabric " + show(found)
                                + ", whose older interface only glibc can select; install a release from "
                                + show(OLDEST) + " to " + NEWEST_KNOWN_MAJOR + ".x");
            }
            if (found < version(1, 21)) {
                // There is no option yet to keep efa from using shm, which checks no keys, within a host.
                Environment.setDefault("FI_EFA_ENABLE_SHM_TRANSFER", "0");
            }
            List.of(Exports.fi_getinfo, Exports.fi_dupinfo, Exports.fi_freeinfo, Exports.fi_fabric)
                    .forEach(CFunction::require);
            return found < V1_20 ? OLDEST : V1_20;
        } catch (UnavailableException e) {
            throw new OfiException(ENOSYS, requireNonNull(e.getMessage()));
        }
    }

    static boolean isAtLeast(int major, int minor) {
        apiVersion();
        return Exports.fi_version.call() >= version(major, minor);
    }

    private static int version(int major, int minor) {
        return major << 16 | minor;
    }

    private static String show(int version) {
        return (version >>> 16) + "." + (version & 0xFFFF);
    }
}
