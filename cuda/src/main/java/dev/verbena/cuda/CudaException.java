package dev.verbena.cuda;

/// Why CUDA refused or failed. The message is one line, with the call, the error's name and a remedy. Immutable.
public final class CudaException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int code;

    public CudaException(int code, String message) {
        super(message);
        this.code = code;
    }

    /// Returns the `CUresult`. With no driver, or one that is too old, it is that for no device.
    public int code() {
        return code;
    }
}
