package dev.verbena.bench;

import dev.verbena.lab.ModelControl;
import dev.verbena.mlx5.DmaEngine;
import dev.verbena.mlx5.Mlx5;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.verbs.CompletionHandler;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.PreparedRequest;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.RemoteBuffer;
import dev.verbena.verbs.SendBatch;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.lang.management.ManagementFactory;
import org.jspecify.annotations.Nullable;

/// Does what `post_cost.c` does. Its arguments are `verbs` or `direct`, and then `batch`, `prepared` or `copy`.
final class PostPlayer {
    static final int BURST = 256;

    private final MemoryRegion memory;
    private final RemoteBuffer remote;
    private final CompletionQueue completions;
    private final SendBatch sends;
    private final @Nullable PreparedRequest prepared;
    private final @Nullable DmaEngine engine;
    private final CompletionHandler check = done -> check(done.isSuccess(), done.token());
    private long next;

    private PostPlayer(String queues, String mode) {
        VerbsDevice device = queues.equals("verbs") ? Verbs.open("mlx5_0") : Mlx5.open("mlx5_0");
        ProtectionDomain domain = device.openProtectionDomain();
        memory = domain.allocate(4096, MemoryAccess.REMOTE_WRITE);
        remote = memory.remote();
        completions = device.completionQueue(BURST).open();
        QueuePair pair = domain.queuePair(QueuePair.Type.RC, completions)
                .sendQueue(BURST, 1)
                .noReceiveQueue()
                .open();
        Loopback.connect(pair, device);
        sends = pair.sends();
        prepared = mode.equals("prepared")
                ? sends.write(0, remote, 64).buffer(memory, 0, 8).prepare()
                : null;
        engine = mode.equals("copy")
                ? Mlx5Device.of(device).openDmaEngine(domain, (token, failure) -> check(failure == null, token))
                : null;
    }

    public static void main(String[] arguments) {
        PostPlayer player = new PostPlayer(arguments[0], arguments[1]);
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        // In a program that has run for a while, the collector has moved the long-lived objects together.
        System.gc();
        ModelControl.pause(true);
        for (String line = IO.readln(); line != null; line = IO.readln()) {
            long posting = 0;
            long polling = 0;
            long garbage = 0;
            for (long bursts = Long.parseLong(line); bursts > 0; bursts--) {
                garbage -= threads.getCurrentThreadAllocatedBytes();
                posting += player.post();
                garbage += threads.getCurrentThreadAllocatedBytes();
                ModelControl.step();
                garbage -= threads.getCurrentThreadAllocatedBytes();
                polling += player.poll();
                garbage += threads.getCurrentThreadAllocatedBytes();
            }
            System.out.println(posting + " " + polling + " " + garbage);
        }
    }

    private long post() {
        long start = System.nanoTime();
        for (int token = 0; token < BURST; token++) {
            if (!post(token)) {
                throw new IllegalStateException("the queue is full");
            }
        }
        return System.nanoTime() - start;
    }

    private boolean post(long token) {
        if (prepared != null) {
            return prepared.post(token);
        }
        return engine != null
                ? engine.copy(memory, 0, memory, 64, 8, token)
                : sends.write(token, remote, 64).buffer(memory, 0, 8).post();
    }

    private long poll() {
        long start = System.nanoTime();
        for (next = 0; next < BURST; ) {
            var _ = engine != null ? engine.poll() : completions.poll(check);
        }
        return System.nanoTime() - start;
    }

    private void check(boolean succeeded, long token) {
        if (!succeeded || token != next++) {
            throw new IllegalStateException("request " + token + " failed, or came out of turn");
        }
    }
}
