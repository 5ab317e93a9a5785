package dev.verbena.core.blocking;

import java.util.function.Supplier;

/// A call that only needs the loop's holder to run it, and waits for nothing else.
final class Step<T> extends Call<T> {
    private final Supplier<T> action;

    Step(Loop loop, Supplier<T> action) {
        super(loop);
        this.action = action;
    }

    T awaitUninterruptibly() {
        if (loop.isHeldByCaller()) {
            return action.get();
        }
        loop.startOrLead(this);
        ended.join();
        return outcome();
    }

    @Override
    void start() {
        succeed(action.get());
    }

    @Override
    String delay() {
        return "the loop was busy";
    }
}
