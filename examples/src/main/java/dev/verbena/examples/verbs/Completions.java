package dev.verbena.examples.verbs;

import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.io.IOException;
import java.time.Duration;

/// Blocking waits for one queue pair's receives and sends.
final class Completions {
    static final long SEND = 1;
    static final long RECEIVE = 2;
    static final Duration PATIENCE = Duration.ofSeconds(60);

    final CompletionQueue queue;
    private final long[] counts = new long[3];

    Completions(VerbsDevice device, int size) {
        queue = device.completionQueue(size)
                .channel(device.openCompletionChannel())
                .open();
    }

    /// Takes one completion with a token, waiting if there is none yet.
    void await(long token) throws IOException {
        while (counts[(int) token] == 0) {
            if (queue.await(PATIENCE, this::count) == 0) {
                throw new IOException("the peer has stopped");
            }
        }
        counts[(int) token]--;
    }

    /// A peer that has finished may disconnect before our last poll, which flushes our spare receives.
    private void count(WorkCompletion completion) {
        if (completion.token() != RECEIVE || completion.status() != WorkCompletion.Status.FLUSHED) {
            completion.requireSuccess();
            counts[(int) completion.token()]++;
        }
    }
}
