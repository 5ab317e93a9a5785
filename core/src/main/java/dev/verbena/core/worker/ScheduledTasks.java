package dev.verbena.core.worker;

import java.time.Duration;
import java.util.TreeSet;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/// The user's tasks that wait for their time. Belongs to the worker's thread, except for [#add] and cancelling.
final class ScheduledTasks {
    private final DefaultWorker worker;
    private final TreeSet<Entry> waiting = new TreeSet<>();
    private final long origin = System.nanoTime();
    private long added;
    private boolean closed;

    private final class Entry extends FutureTask<Boolean> implements Comparable<Entry> {
        private final long due;
        private long number;

        Entry(Runnable task, long due) {
            super(task, true);
            this.due = due;
        }

        @Override
        public int compareTo(Entry other) {
            return due != other.due ? Long.compare(due, other.due) : Long.compare(number, other.number);
        }

        /// It leaves the set now, or a timeout for each request would keep every request until it was due.
        @Override
        public boolean cancel(boolean interrupt) {
            boolean cancelled = super.cancel(false);
            if (cancelled) {
                worker.runOrPost(() -> waiting.remove(this));
            }
            return cancelled;
        }

        @Override
        protected void setException(Throwable thrown) {
            DefaultWorker.taskThrew(thrown);
            super.setException(thrown);
        }
    }

    ScheduledTasks(DefaultWorker worker) {
        this.worker = worker;
    }

    Future<?> add(Runnable task, Duration delay) {
        long nanos = Math.clamp(TimeUnit.NANOSECONDS.convert(delay), 0, Long.MAX_VALUE / 2);
        Entry entry = new Entry(task, System.nanoTime() - origin + nanos);
        if (!worker.runOrPost(() -> enter(entry))) {
            entry.cancel(false);
        }
        return entry;
    }

    /// Returns `Long.MAX_VALUE` if none waits.
    long nanosUntilNext() {
        return waiting.isEmpty() ? Long.MAX_VALUE : Math.max(0, waiting.first().due - (System.nanoTime() - origin));
    }

    void runDue(long now) {
        while (!waiting.isEmpty() && waiting.first().due < now - origin) {
            worker.runTask(waiting.removeFirst());
        }
    }

    void close() {
        closed = true;
        while (!waiting.isEmpty()) {
            waiting.removeFirst().cancel(false);
        }
    }

    private void enter(Entry entry) {
        if (closed) {
            entry.cancel(false);
        } else if (!entry.isCancelled()) {
            entry.number = ++added;
            waiting.add(entry);
        }
    }
}
