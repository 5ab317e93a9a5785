package dev.verbena.spark.internal.common;

/// Says that a block is left to Spark. It is routine, so it has no stack trace.
public final class Refusal extends Exception {
    private static final long serialVersionUID = 1;

    public final Fallback reason;

    public Refusal(Fallback reason) {
        super(reason.explanation, null, false, false);
        this.reason = reason;
    }
}
