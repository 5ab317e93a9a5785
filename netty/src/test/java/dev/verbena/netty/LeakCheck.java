package dev.verbena.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import io.netty.util.ResourceLeakDetector;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/// Turns on Netty's paranoid leak detection, and fails a test class after which it has found anything.
final class LeakCheck implements BeforeAllCallback, AfterAllCallback {
    private static final Queue<String> LEAKS = new ConcurrentLinkedQueue<>();

    /// A nested class starts and ends inside its outer one.
    private final Deque<ResourceLeakDetector.Level> before = new ArrayDeque<>();

    @Override
    public void beforeAll(ExtensionContext context) {
        before.push(ResourceLeakDetector.getLevel());
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.PARANOID);
        ByteBufUtil.setLeakListener((_, records) -> LEAKS.add(records));
    }

    @Override
    public void afterAll(ExtensionContext context) {
        List<String> leaks = collect();
        ResourceLeakDetector.setLevel(before.pop());
        assertThat(leaks).isEmpty();
    }

    /// Netty reports the collected buffers at its next allocation.
    static List<String> collect() {
        System.gc();
        LockSupport.parkNanos(20_000_000);
        ByteBufAllocator.DEFAULT.directBuffer(1).release();
        return Stream.generate(LEAKS::poll).takeWhile(Objects::nonNull).toList();
    }
}
