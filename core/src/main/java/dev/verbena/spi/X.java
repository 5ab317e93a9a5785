package dev.verbena.spi;

public final class X {
    public static int WINDOW = 16384, TOUCH = 1, BACK = 0, MIN = 0;
    public static final int CAP = Integer.getInteger("cap", 256) << 10;
    static final java.lang.invoke.MethodHandle MM = dev.verbena.ffi.libc.Libc.memmove.criticalHandle();

    static void mm(long a, long b, long n) {
        try {
            var _ = (long) MM.invokeExact(a, b, n);
        } catch (Throwable t) {
            throw new Error(t);
        }
    }
}
