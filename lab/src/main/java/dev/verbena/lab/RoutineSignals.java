package dev.verbena.lab;

import org.jspecify.annotations.Nullable;

/// Provokes the SIGSEGVs that a healthy JVM takes and survives.
public final class RoutineSignals {
    private RoutineSignals() {}

    /// Takes a null check in compiled code, a stack overflow, and a safepoint in a compiled loop.
    ///
    /// @return a number that keeps the compiler from removing the work
    public static long provoke() {
        long sink = 0;
        int[] present = new int[1];
        for (int i = 0; i < 200_000; i++) {
            sink += lengthOrMinusOne(present);
        }
        sink += lengthOrMinusOne(null);
        try {
            sink += descend(0);
        } catch (StackOverflowError expected) {
            sink++;
        }
        System.gc();
        return sink;
    }

    @SuppressWarnings("NullAway") // Dereferencing null is the point.
    private static int lengthOrMinusOne(int @Nullable [] array) {
        try {
            return array.length;
        } catch (NullPointerException expected) {
            return -1;
        }
    }

    private static long descend(long depth) {
        return depth < 0 ? 0 : descend(depth + 1) + 1;
    }
}
