package dev.verbena.core.endpoint;

import dev.verbena.TransportException;
import dev.verbena.TransportException.Kind;
import dev.verbena.core.diagnostics.Failures;
import org.jspecify.annotations.Nullable;

/// What ended an endpoint. It is noted without allocating, and put into words later.
final class Failure {
    /// The handler's methods. They are not strings, since the first use of a literal allocates.
    enum Callback {
        CONNECTED("onConnected"),
        MESSAGE("onMessage"),
        LARGE_MESSAGE("onLargeMessage"),
        COMPLETION("onCompletion"),
        WRITABLE("onWritable"),
        CLOSED("onClosed"),
        NONE("");

        private final String method;

        Callback(String method) {
            this.method = method;
        }
    }

    private @Nullable Throwable thrown;
    private Callback callback = Callback.NONE;

    /// Logs what a handler threw when its endpoint had already failed.
    static void logLate(Callback method, Throwable thrown) {
        try {
            Failures.LOG.log(System.Logger.Level.WARNING, ofHandler(method, thrown), thrown);
        } catch (VirtualMachineError unloggable) {
            // The user is told of the first failure, and the caller's work must go on.
        }
    }

    void set(Throwable cause, Callback from) {
        thrown = cause;
        callback = from;
    }

    boolean isSet() {
        return thrown != null;
    }

    /// Returns null if nothing has failed.
    @Nullable
    TransportException explain() {
        if (thrown != null && callback != Callback.NONE) {
            return new TransportException(Kind.HANDLER, ofHandler(callback, thrown), thrown);
        }
        return switch (thrown) {
            case null -> null;
            case TransportException known -> known;
            case OutOfMemoryError full ->
                new TransportException(Kind.RESOURCE, "the JVM threw " + full + "; give it more memory", full);
            case StackOverflowError deep ->
                new TransportException(
                        Kind.RESOURCE, "the thread's stack overflowed; recurse less, or raise -Xss", deep);
            default -> new TransportException(Kind.DEVICE, "the transport failed with " + thrown, thrown);
        };
    }

    private static String ofHandler(Callback callback, Throwable thrown) {
        return "the handler's " + callback.method + " threw " + describe(thrown);
    }

    /// A user's exception may have a message that throws.
    private static String describe(Throwable thrown) {
        try {
            return thrown.toString();
        } catch (RuntimeException broken) {
            return thrown.getClass().getName();
        }
    }
}
