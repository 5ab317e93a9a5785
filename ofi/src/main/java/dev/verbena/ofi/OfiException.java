package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ofi.binding.Constants.FI_ETRUNC;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ofi.binding.Exports;

/// libfabric is missing, refused a call, or failed an operation.
public final class OfiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int code;

    OfiException(int code, String message) {
        super(message);
        this.code = code;
    }

    /// Returns the positive error number of `fi_errno.h`.
    public int code() {
        return code;
    }

    /// Returns whether an operation was cancelled, or cut off by the end of its endpoint or connection.
    public boolean isCancelled() {
        return code == ECANCELED;
    }

    /// Returns whether a message was longer than its receive buffer.
    public boolean isTruncated() {
        return code == FI_ETRUNC;
    }

    /// Providers disagree on an error's sign, so either is taken.
    static OfiException of(String what, long error, String detail) {
        int code = (int) Math.abs(error);
        String reason = RawMemory.getString(Exports.fi_strerror.call(code));
        return new OfiException(code, what + " failed: " + reason + " (error " + code + ")" + detail);
    }

    static long check(String function, long status) {
        if (status < 0) {
            throw of(function, status, "");
        }
        return status;
    }
}
