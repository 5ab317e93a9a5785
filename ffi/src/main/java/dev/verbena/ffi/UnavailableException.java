package dev.verbena.ffi;

/// A library or a function is not on this host. The message has the reasons and the remedy.
public final class UnavailableException extends RuntimeException {
    private static final long serialVersionUID = 1;

    UnavailableException(String message) {
        super(message);
    }
}
