package dev.verbena.ofi;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ofi.binding.Constants.FI_ETRUNC;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ofi.binding.Exports;

/// libfabric is missing, refused a call, or failed an operation.
public final class OfiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int code;
    private final int providerCode;

    OfiException(int code, String message) {
        this(code, 0, message);
    }

    private OfiException(int code, int providerCode, String message) {
        super(message);
        this.code = code;
        this.providerCode = providerCode;
    }

    /// Returns the positive error number of `fi_errno.h`: Linux's below 256, and libfabric's own from there.
    public int errno() {
        return code;
    }

    /// Returns the provider's own number for a failed operation, or 0. On `verbs` it is the work status.
    public int providerCode() {
        return providerCode;
    }

    /// Returns whether an operation was cancelled, or cut off by the end of its endpoint or connection.
    public boolean isCancelled() {
        return code == ECANCELED;
    }

    /// Returns whether a message was longer than its receive buffer.
    public boolean isTruncated() {
        return code == FI_ETRUNC;
    }

    static OfiException of(String what, long error, String detail) {
        return of(what, error, 0, detail);
    }

    /// Providers disagree on an error's sign, so either is taken.
    static OfiException of(String what, long error, int providerCode, String detail) {
        int code = (int) Math.abs(error);
        String reason = RawMemory.getString(Exports.fi_strerror.call(code));
        return new OfiException(code, providerCode, what + " failed: " + reason + " (error " + code + ")" + detail);
    }

    static long check(String function, long status) {
        if (status < 0) {
            throw of(function, status, "");
        }
        return status;
    }
}
