package dev.verbena.ofi.binding;

import dev.verbena.ffi.Downcalls;
import dev.verbena.ofi.binding.Tables.fi_ops_cq;
import dev.verbena.ofi.binding.Tables.fi_ops_fabric;
import dev.verbena.ofi.binding.Tables.fi_ops_msg;
import dev.verbena.ofi.binding.Tables.fi_ops_tagged;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/// The calls on the data path.
///
/// Every post and poll takes only 64-bit arguments and returns `ssize_t`, so one `call` serves all the
/// functions with its number of arguments. `critical` is for providers whose calls never block.
public final class DataCalls {
    private static final MethodHandle CRITICAL_3 = fi_ops_cq.read.handle(true);
    private static final MethodHandle PLAIN_3 = fi_ops_cq.read.handle(false);
    private static final MethodHandle CRITICAL_4 = fi_ops_msg.inject.handle(true);
    private static final MethodHandle PLAIN_4 = fi_ops_msg.inject.handle(false);
    private static final MethodHandle CRITICAL_5 = fi_ops_tagged.inject.handle(true);
    private static final MethodHandle PLAIN_5 = fi_ops_tagged.inject.handle(false);
    private static final MethodHandle CRITICAL_6 = fi_ops_msg.send.handle(true);
    private static final MethodHandle PLAIN_6 = fi_ops_msg.send.handle(false);
    private static final MethodHandle CRITICAL_7 = fi_ops_tagged.send.handle(true);
    private static final MethodHandle PLAIN_7 = fi_ops_tagged.send.handle(false);
    private static final MethodHandle CRITICAL_8 = fi_ops_tagged.recv.handle(true);
    private static final MethodHandle PLAIN_8 = fi_ops_tagged.recv.handle(false);
    private static final MethodHandle SREAD = fi_ops_cq.sread.handle(false);
    private static final MethodHandle TRYWAIT = fi_ops_fabric.trywait.handle(false);

    public static long call(boolean critical, MemorySegment function, long a, long b, long c) {
        try {
            return critical
                    ? (long) CRITICAL_3.invokeExact(function, a, b, c)
                    : (long) PLAIN_3.invokeExact(function, a, b, c);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long call(boolean critical, MemorySegment function, long a, long b, long c, long d) {
        try {
            return critical
                    ? (long) CRITICAL_4.invokeExact(function, a, b, c, d)
                    : (long) PLAIN_4.invokeExact(function, a, b, c, d);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long call(boolean critical, MemorySegment function, long a, long b, long c, long d, long e) {
        try {
            return critical
                    ? (long) CRITICAL_5.invokeExact(function, a, b, c, d, e)
                    : (long) PLAIN_5.invokeExact(function, a, b, c, d, e);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long call(boolean critical, MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return critical
                    ? (long) CRITICAL_6.invokeExact(function, a, b, c, d, e, f)
                    : (long) PLAIN_6.invokeExact(function, a, b, c, d, e, f);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long call(
            boolean critical, MemorySegment function, long a, long b, long c, long d, long e, long f, long g) {
        try {
            return critical
                    ? (long) CRITICAL_7.invokeExact(function, a, b, c, d, e, f, g)
                    : (long) PLAIN_7.invokeExact(function, a, b, c, d, e, f, g);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long call(
            boolean critical, MemorySegment function, long a, long b, long c, long d, long e, long f, long g, long h) {
        try {
            return critical
                    ? (long) CRITICAL_8.invokeExact(function, a, b, c, d, e, f, g, h)
                    : (long) PLAIN_8.invokeExact(function, a, b, c, d, e, f, g, h);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static long sread(MemorySegment function, long queue, long entries, long count, int timeoutMillis) {
        try {
            return (long) SREAD.invokeExact(function, queue, entries, count, 0L, timeoutMillis);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    /// Asks about the one object whose address is stored at `objects`.
    public static int trywait(MemorySegment function, long fabric, long objects) {
        try {
            return (int) TRYWAIT.invokeExact(function, fabric, objects, 1);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    private DataCalls() {}
}
