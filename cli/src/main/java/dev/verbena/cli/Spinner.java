package dev.verbena.cli;

import dev.verbena.Worker;

/// Polls a worker in a tight loop, and now and then offers the core to others.
///
/// Two spinning ends can land on one core. Each would then wait a whole time slice for the other's answer.
final class Spinner {
    private static final int EMPTY_POLLS_BETWEEN_YIELDS = 128;

    private final Worker worker;
    private int emptyPolls;

    Spinner(Worker worker) {
        this.worker = worker;
    }

    @SuppressWarnings("ThreadPriorityCheck")
    void poll() {
        if (worker.poll() > 0) {
            emptyPolls = 0;
        } else if (++emptyPolls % EMPTY_POLLS_BETWEEN_YIELDS == 0) {
            Thread.yield();
        }
    }
}
