package dev.verbena.core.upgrade;

import dev.verbena.ffi.NativeAccess;
import dev.verbena.ffi.libc.Limits;
import java.util.concurrent.Semaphore;

/// Limits how many connections move, because each takes descriptors and memory that its program never planned for.
/// Thread-safe.
final class Places {
    /// A connection takes up to three more descriptors while it moves, and one afterwards.
    private static final long BY_DESCRIPTORS =
            NativeAccess.obstacle() == null ? Limits.descriptors() / 16 : Long.MAX_VALUE;

    private static final int BY_SETTING = UpgradeSettings.current().maxConnections();
    private static final Semaphore FREE = new Semaphore((int) Math.min(BY_SETTING, BY_DESCRIPTORS));

    private Places() {}

    static boolean take() {
        return FREE.tryAcquire();
    }

    static void giveBack() {
        FREE.release();
    }

    static String whyNone() {
        return BY_SETTING <= BY_DESCRIPTORS
                ? BY_SETTING + " connections have moved; raise verbena.nio.max.connections"
                : BY_DESCRIPTORS + " connections have moved, which is one for every 16 descriptors; raise `ulimit -n`";
    }
}
