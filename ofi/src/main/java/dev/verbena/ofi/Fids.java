package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.EAGAIN;
import static dev.verbena.ffi.libc.Errno.EBUSY;
import static dev.verbena.ofi.binding.Constants.FI_ENABLE;
import static dev.verbena.ofi.binding.Constants.FI_GETWAIT;
import static dev.verbena.ofi.binding.Constants.FI_OPT_CM_DATA_SIZE;
import static dev.verbena.ofi.binding.Constants.FI_OPT_ENDPOINT;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.Scratch;
import dev.verbena.ffi.SignalGuard;
import dev.verbena.ofi.binding.Tables.fi_ops;
import dev.verbena.ofi.binding.Tables.fi_ops_cm;
import dev.verbena.ofi.binding.Tables.fi_ops_ep;
import dev.verbena.ofi.binding.Tables.fid;
import dev.verbena.ofi.binding.Tables.fid_ep;
import java.util.function.LongUnaryOperator;

/// The calls that every libfabric object shares.
final class Fids {
    private Fids() {}

    /// Runs a call that stores a new object through its argument, and returns the object.
    ///
    /// Providers install signal handlers as they open their first objects.
    static long open(String function, LongUnaryOperator call) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.int64(0);
            OfiException.check(function, SignalGuard.around(() -> call.applyAsLong(result)));
            return RawMemory.getLong(result);
        }
    }

    /// Finishes setting an object up, and closes it if that fails.
    static void prepare(long object, Runnable steps) {
        try {
            steps.run();
        } catch (RuntimeException e) {
            fi_ops.close.call(fid.ops.get(object), object);
            throw e;
        }
    }

    static void close(long object) {
        OfiException.check("fi_close", fi_ops.close.call(fid.ops.get(object), object));
    }

    /// Closes a domain or a fabric, whose children have all closed. `ofi_rxm` never frees what it registered for a
    /// long message that did not finish, and then finds both busy for ever, so they are left to it.
    static void closeParent(long object, FabricInfo info) {
        long status = fi_ops.close.call(fid.ops.get(object), object);
        if (status != -EBUSY || !info.provider().endsWith(";ofi_rxm")) {
            OfiException.check("fi_close", status);
        }
    }

    static void bind(String function, long object, long other, long flags) {
        OfiException.check(function, fi_ops.bind.call(fid.ops.get(object), object, other, flags));
    }

    static void enable(String function, long object) {
        OfiException.check(function, fi_ops.control.call(fid.ops.get(object), object, FI_ENABLE, 0));
    }

    static int waitDescriptor(long object) {
        try (Scratch scratch = new Scratch()) {
            long result = scratch.allocate(64);
            OfiException.check(
                    "fi_control(FI_GETWAIT)", fi_ops.control.call(fid.ops.get(object), object, FI_GETWAIT, result));
            return RawMemory.getInt(result);
        }
    }

    /// Returns whether `fi_trywait` found it safe to sleep.
    static boolean maySleep(long status) {
        return status != -EAGAIN && OfiException.check("fi_trywait", status) == 0;
    }

    /// Works on passive endpoints too, whose first two tables are at the same places.
    static Address name(long endpoint, int format) {
        try (Scratch scratch = new Scratch()) {
            long name = scratch.allocate(Address.LONGEST);
            long length = scratch.int64(Address.LONGEST);
            OfiException.check("fi_getname", fi_ops_cm.getname.call(fid_ep.cm.get(endpoint), endpoint, name, length));
            return Address.of(format, RawMemory.getBytes(name, RawMemory.getLong(length)));
        }
    }

    /// Refuses connection data that is too long. Some providers would copy it past their buffer.
    static void checkConnectionData(long endpoint, byte[] data) {
        try (Scratch scratch = new Scratch()) {
            long limit = scratch.int64(0);
            fi_ops_ep.getopt.call(
                    fid_ep.ops.get(endpoint),
                    endpoint,
                    FI_OPT_ENDPOINT,
                    FI_OPT_CM_DATA_SIZE,
                    limit,
                    scratch.int64(Long.BYTES));
            if (data.length > RawMemory.getLong(limit)) {
                throw new IllegalArgumentException("this provider carries at most " + RawMemory.getLong(limit)
                        + " bytes of connection data, not " + data.length);
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    static void requireSame(Object expected, Object actual, String complaint) {
        if (expected != actual) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
