package dev.verbena.core.worker;

import org.jspecify.annotations.Nullable;

/// An endpoint as its worker sees it. It carries its own place in the queue, so scheduling cannot run out of memory.
public abstract class Job {
    /// Jobs that wait for a poll, in order.
    static final class Queue {
        private @Nullable Job first;
        private @Nullable Job last;
        private int size;

        boolean isEmpty() {
            return size == 0;
        }

        void add(Job job) {
            if (job.queued) {
                return;
            }
            job.queued = true;
            if (last == null) {
                first = job;
            } else {
                last.next = job;
            }
            last = job;
            size++;
        }

        /// A job that schedules itself again waits for the next pass, so none can hold the others up.
        void serviceAll() {
            for (int left = size; left > 0 && first != null; left--) {
                Job job = first;
                first = job.next;
                last = first == null ? null : last;
                job.next = null;
                job.queued = false;
                size--;
                try {
                    job.service();
                } catch (Error e) {
                    add(job);
                    throw e;
                }
            }
        }
    }

    private @Nullable Job next;
    private boolean queued;

    protected abstract void service();

    protected abstract void beginClose();

    /// Abandons an open claim, which its maker can no longer be expected to end.
    protected abstract void dropClaim();
}
