package dev.verbena.core.upgrade;

/// Makes threads that keep nothing of the application's thread that happened to need them.
public final class UpgradeThreads {
    private UpgradeThreads() {}

    public static Thread create(String name, Runnable task) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = Thread.ofPlatform()
                .group(root)
                .name("verbena-nio-" + name)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .unstarted(task);
        thread.setContextClassLoader(UpgradeThreads.class.getClassLoader());
        return thread;
    }
}
