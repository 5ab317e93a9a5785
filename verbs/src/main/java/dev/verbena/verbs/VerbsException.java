package dev.verbena.verbs;

import static dev.verbena.ffi.libc.Errno.ECANCELED;
import static dev.verbena.ffi.libc.Errno.ENOSYS;
import static dev.verbena.ffi.libc.Errno.EOPNOTSUPP;

/// An RDMA library is missing, or refused a call.
public class VerbsException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int errno;

    /// Takes a positive error number, and a sentence with the cause and the remedy.
    public VerbsException(int errno, String message) {
        super(message);
        this.errno = errno;
    }

    /// Returns the positive error number.
    public final int errno() {
        return errno;
    }

    /// Returns whether the device, its driver or the library lacks the feature.
    public final boolean isNotSupported() {
        return errno == EOPNOTSUPP || errno == ENOSYS;
    }

    /// Returns whether a request was flushed, or a copy was cut off by the end of its engine.
    public final boolean isCancelled() {
        return errno == ECANCELED;
    }
}
