package dev.verbena.core.shm;

import java.lang.invoke.VarHandle;

/// The word in a ring by which its reader asks for the doorbell before it sleeps.
///
/// No wake-up is lost, because each side stores and then, after a fence, looks: the sleeper stores what it wants and
/// looks at the ring, and the other stores a record and looks at what is wanted.
record SleepFlag(long address) {
    static final int DATA = 1;
    static final int ROOM = 2;

    static SleepFlag of(long ring) {
        return new SleepFlag(ring + RingLayout.WANTS);
    }

    /// The caller must look for work again afterwards.
    void ask(int what) {
        RingLayout.exchange(address, what);
        VarHandle.fullFence();
    }

    boolean isAsking(int what) {
        return (RingLayout.acquire(address) & what) != 0;
    }

    /// Returns whether the caller must ring for what it has just stored. Only one caller is told to.
    boolean answer(int what) {
        VarHandle.fullFence();
        return isAsking(what) && RingLayout.exchange(address, 0) != 0;
    }
}
