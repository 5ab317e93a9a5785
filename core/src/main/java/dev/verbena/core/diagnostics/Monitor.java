package dev.verbena.core.diagnostics;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// Shows the open fabrics' totals to operators, as MBeans and to `verbena stat`. Thread-safe.
///
/// One thread does that while any fabric is open. Starting JMX takes a good part of a second, which neither
/// `Fabric.open` nor a short program should pay.
public final class Monitor {
    private static final long PERIOD_NANOS = 500_000_000;
    private static final boolean HAS_JMX =
            ModuleLayer.boot().findModule("java.management").isPresent();

    private static @Nullable Monitor current;

    /// Each fabric, with what removes its MBean once it has one. The class's lock guards this and the next.
    private final Map<FabricTotals, @Nullable Runnable> fabrics = new HashMap<>();

    private boolean anyIsNew;
    private final @Nullable StatFile file = StatFile.open();
    private final Thread thread = Thread.ofPlatform()
            .daemon()
            .inheritInheritableThreadLocals(false)
            .name("verbena-monitor")
            .unstarted(this::run);
    private volatile boolean stopped;

    private Monitor() {}

    public static synchronized void add(FabricTotals fabric) {
        if (current == null) {
            Monitor started = new Monitor();
            started.thread.start();
            current = started;
        }
        current.fabrics.put(fabric, null);
        current.anyIsNew = true;
    }

    public static void remove(FabricTotals fabric) {
        Monitor ending;
        synchronized (Monitor.class) {
            ending = current;
            if (ending == null) {
                return;
            }
            Runnable removeBean = ending.fabrics.remove(fabric);
            if (removeBean != null) {
                removeBean.run();
            }
            if (!ending.fabrics.isEmpty()) {
                return;
            }
            current = null;
        }
        ending.stop();
    }

    private void stop() {
        stopped = true;
        LockSupport.unpark(thread);
        if (file != null) {
            file.close();
        }
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        Supplier<Map<String, Long>> numbers = this::sum;
        for (LockSupport.parkNanos(PERIOD_NANOS); !stopped; LockSupport.parkNanos(PERIOD_NANOS)) {
            // A stray interrupt would close the file, and keep the thread from parking.
            var _ = Thread.interrupted();
            try {
                if (file != null) {
                    file.answer(numbers);
                }
                registerBeans();
            } catch (OutOfMemoryError full) {
                // The program's own threads report that, and the next turn tries again.
            }
        }
    }

    private void registerBeans() {
        synchronized (Monitor.class) {
            if (!HAS_JMX || !anyIsNew) {
                return;
            }
        }
        TotalsBean.startJmx();
        synchronized (Monitor.class) {
            fabrics.replaceAll((fabric, removeBean) -> removeBean != null ? removeBean : TotalsBean.register(fabric));
            anyIsNew = false;
        }
    }

    private Map<String, Long> sum() {
        List<FabricTotals> all;
        synchronized (Monitor.class) {
            all = List.copyOf(fabrics.keySet());
        }
        Map<String, Long> sums = new HashMap<>();
        all.forEach(fabric -> fabric.snapshot().byName().forEach((name, value) -> sums.merge(name, value, Long::sum)));
        return sums;
    }
}
