package dev.verbena.nio;

import dev.verbena.core.upgrade.UpgradeLog;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// Tells the operator, once for each copy of Netty, that its native transport goes around NIO. It changes no class.
final class NativeNettyNotice implements ClassFileTransformer {
    /// These load only when a native event loop is made, in Netty 4.1 and 4.2.
    private static final List<String> LOOPS =
            List.of("/channel/epoll/EpollEventArray", "/channel/uring/IoUringIoHandler");

    private final Set<String> told = ConcurrentHashMap.newKeySet();

    @Override
    public byte @Nullable [] transform(
            @Nullable ClassLoader loader,
            @Nullable String name,
            @Nullable Class<?> redefined,
            @Nullable ProtectionDomain domain,
            byte[] bytes) {
        for (String loop : LOOPS) {
            if (name != null && name.endsWith(loop)) {
                String netty = name.substring(0, name.length() - loop.length()).replace('/', '.');
                if (told.add(netty)) {
                    UpgradeLog.warn(
                            "Netty's native transport goes around NIO, so its connections stay on TCP; turn it off with -D"
                                    + netty + ".transport.noNative=true");
                }
            }
        }
        return null;
    }
}
