package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

import dev.verbena.ffi.libc.Errno;

/// An RDMA library is missing, or refused a call.
public final class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int errno;

    VerbsException(int errno, String message) {
        super(message);
        this.errno = errno;
    }

    /// Returns the positive error number.
    public int errno() {
        return errno;
    }

    /// Returns whether the device, its driver or the library lacks the feature.
    public boolean isNotSupported() {
        return errno == EOPNOTSUPP || errno == ENOSYS;
    }

    static VerbsException of(String function, long error, String advice) {
        int errno = (int) Math.abs(error);
        return new VerbsException(errno, function + " failed: " + Errno.describe(errno) + advice);
    }
}
