package dev.verbena.contract;

import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;

/// Something that goes wrong in a conversation. The victim's JVM does it to itself.
enum Fault {
    NONE,
    KILL,
    /// For less than the timeouts, or for more.
    FREEZE,
    ABORT,
    /// Of the endpoint, the worker or the fabric.
    CLOSE_IN_HANDLER,
    CLOSE_FROM_THREAD,
    NO_DESCRIPTORS,
    /// Only where a kernel device pins memory.
    NO_MEMLOCK,
    /// Only in the guest.
    LINK_DOWN,
    /// These two only in a namespace.
    PACKET_LOSS,
    BLACKOUT;

    enum Phase {
        CONNECT,
        TRANSFER,
        CLOSE
    }

    /// One fault at one point. Both JVMs derive the details from the seed.
    record Plan(Fault fault, String transport, long seed) {
        Phase phase() {
            return List.of(Phase.values()).get(pick(1, 3));
        }

        /// Returns how many steps of its phase pass first.
        int point() {
            return pick(2, phase() == Phase.TRANSFER ? Traffic.MESSAGES / 2 : phase() == Phase.CONNECT ? 4 : 2);
        }

        boolean victimDials() {
            return pick(3, 2) == 0;
        }

        /// Returns a further choice, whose meaning is the fault's own.
        int variant(int count) {
            return pick(4, count);
        }

        /// Faults that end only at a deadline get short ones.
        Duration timeout() {
            boolean waits = fault == FREEZE || fault == NO_DESCRIPTORS || fault == LINK_DOWN;
            return Duration.ofMillis((waits ? 400L : fault == BLACKOUT ? 3000 : 20_000) * Contract.SLOWNESS);
        }

        /// Returns whether the conversation must close with nothing lost, once both ends have connected.
        boolean isHarmless() {
            return fault == NONE || fault == PACKET_LOSS || fault == CLOSE_IN_HANDLER || fault == CLOSE_FROM_THREAD;
        }

        private int pick(int which, int count) {
            return new SplittableRandom(31 * seed + which).nextInt(count);
        }
    }
}
