package dev.verbena.nio.socket;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.RawMemory;
import dev.verbena.ffi.libc.Epoll;
import dev.verbena.ffi.libc.Epoll.epoll_event;
import dev.verbena.nio.engine.Bell;
import dev.verbena.nio.engine.Engine;
import dev.verbena.nio.engine.Engines;
import dev.verbena.nio.engine.Spinner;
import dev.verbena.nio.jdk.Jdk;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/// The epoll set of one of the JDK's selectors, with the events of moved connections added to the kernel's.
///
/// The JDK lets one thread at a time select, and only that thread changes interests. A selector that has no moved
/// connection just calls the kernel.
public final class EpollSet {
    private static final DescriptorTable<EpollSet> ALL = new DescriptorTable<>();
    private static final int SPINS_PER_SYSTEM_CALL = 8;

    private final int epoll;

    /// The engines of its moved connections. Their descriptors are in the set.
    private Engine[] engines = {};

    private @Nullable Spinner spinner;
    private volatile boolean active;
    private volatile boolean closed;

    // The monitor guards the rest.
    private final ArrayDeque<Interest> candidates = new ArrayDeque<>(0);
    private volatile int candidateCount;
    private boolean asleep;
    private @Nullable Engine own;

    /// What one selector wants of one connection.
    static final class Interest {
        final EpollSet set;
        private final Connection connection;
        private volatile int wanted;
        private int inKernel;
        private boolean queued;

        Interest(EpollSet set, Connection connection) {
            this.set = set;
            this.connection = connection;
        }

        /// Has the selector look at the connection, in its current wait or its next.
        void check() {
            if (wanted != 0) {
                set.add(this);
            }
        }
    }

    private EpollSet(int epoll) {
        this.epoll = epoll;
    }

    public static EpollSet open(int epoll) {
        EpollSet set = ALL.get(epoll);
        if (set == null) {
            set = new EpollSet(epoll);
            ALL.put(epoll, set);
        }
        return set;
    }

    /// Stands in for `epoll_ctl`. Removing is wanting no events.
    public int control(Connection connection, int events) {
        Interest interest = connection.interestOf(this);
        interest.wanted = events;
        int result = updateKernel(interest);
        if (connection.moved != 0) {
            interest.check();
        }
        return result;
    }

    /// Stands in for `epoll_wait`.
    public int await(long events, int most, int millis) throws IOException {
        int left = millis;
        if (!active) {
            long start = millis > 0 ? System.nanoTime() : 0;
            int count = Jdk.epollWait(epoll, events, most, millis);
            if (!active) {
                return count;
            }
            // Events are level-triggered, so those that came will come again.
            left = millis > 0 ? (int) Math.max(0, millis - (System.nanoTime() - start) / 1_000_000) : millis;
        }
        int count = fromKernel(events, most, 0);
        for (Engine engine : engines) {
            engine.pollNow();
        }
        count = addMoved(events, count, most);
        return count > 0 || left == 0 ? count : spinThenSleep(events, most, left);
    }

    /// Stands in for a virtual thread's wait until the set is readable.
    public void park(long nanos) throws IOException {
        boolean sleeps = beginSleep();
        try {
            if (sleeps) {
                Jdk.parkOnEpoll(epoll, nanos);
            }
        } finally {
            endSleep();
        }
    }

    public void close() {
        Engine taken;
        synchronized (this) {
            closed = true;
            candidates.clear();
            taken = own;
            own = null;
        }
        ALL.remove(epoll, this);
        if (taken != null) {
            Engines.release(taken);
        }
    }

    boolean isClosed() {
        return closed;
    }

    /// Returns the engine for its connections, or null once it has closed. Only the doorkeeper calls it.
    @Nullable
    Engine engine() throws IOException {
        synchronized (this) {
            if (own != null || closed) {
                return own;
            }
        }
        Engine taken = Engines.take(true);
        synchronized (this) {
            if (!closed) {
                own = taken;
                return taken;
            }
        }
        Engines.release(taken);
        return null;
    }

    private synchronized void add(Interest interest) {
        if (closed || interest.queued) {
            return;
        }
        interest.queued = true;
        candidates.add(interest);
        candidateCount = candidates.size();
        if (asleep || !active) {
            asleep = false;
            active = true;
            Bell.ring(epoll);
        }
    }

    private synchronized Interest take() {
        Interest interest = candidates.remove();
        interest.queued = false;
        candidateCount = candidates.size();
        return interest;
    }

    private int spinThenSleep(long events, int most, int millis) throws IOException {
        if (spinner == null) {
            spinner = new Spinner();
        }
        spinner.begin();
        for (int spins = 1; spinner.spins(); spins++) {
            for (Engine engine : engines) {
                engine.pollIfFree();
            }
            int count = addMoved(events, spins % SPINS_PER_SYSTEM_CALL == 0 ? fromKernel(events, most, 0) : 0, most);
            if (count > 0) {
                return count;
            }
        }
        while (true) {
            int left = millis < 0 ? -1 : (int) Math.max(0, millis - spinner.elapsedNanos() / 1_000_000);
            int plain;
            boolean sleeps = beginSleep();
            try {
                plain = sleeps ? fromKernel(events, most, left) : 0;
            } finally {
                endSleep();
            }
            int count = addMoved(events, plain, most);
            if (count > 0 || left == 0) {
                spinner.slept(count > plain);
                return count;
            }
        }
    }

    /// Returns false if there is something to look at already.
    private boolean beginSleep() {
        for (Engine engine : engines) {
            engine.beginSleep();
        }
        synchronized (this) {
            asleep = candidates.isEmpty();
            return asleep;
        }
    }

    private void endSleep() {
        synchronized (this) {
            asleep = false;
        }
        for (Engine engine : engines) {
            engine.endSleep();
        }
    }

    /// Returns the number of events that are the JDK's. It leaves half of the room to moved connections.
    private int fromKernel(long events, int most, int millis) throws IOException {
        int count = Math.max(0, Jdk.epollWait(epoll, events, most / 2, millis));
        for (int i = count - 1; i >= 0; i--) {
            if (isOurs(descriptorAt(events, i))) {
                count--;
                put(events, i, descriptorAt(events, count), epoll_event.events.getInt(at(events, count)));
            }
        }
        return count;
    }

    private boolean isOurs(int descriptor) {
        for (Engine engine : engines) {
            if (engine.descriptor == descriptor) {
                return true;
            }
        }
        return Bell.is(descriptor);
    }

    /// A connection that is ready stays a candidate, which makes its events level-triggered.
    private int addMoved(long events, int plain, int most) {
        int count = plain;
        for (int left = candidateCount; left > 0 && count < most; left--) {
            Interest interest = take();
            Connection connection = interest.connection;
            updateKernel(interest);
            watch(requireNonNull(connection.bridge).engine);
            // A close ends the stream, which makes it ready, before the JDK notes that the channel is closing.
            int ready = interest.wanted & connection.ready;
            if (ready == 0 || connection.closed) {
                continue;
            }
            add(interest);
            int index = 0;
            while (index < plain && descriptorAt(events, index) != connection.number) {
                index++;
            }
            if (index < plain) {
                put(events, index, connection.number, ready | epoll_event.events.getInt(at(events, index)));
            } else {
                put(events, count++, connection.number, ready);
            }
        }
        return count;
    }

    private void watch(Engine engine) {
        if (!isOurs(engine.descriptor)) {
            engines = Arrays.copyOf(engines, engines.length + 1);
            engines[engines.length - 1] = engine;
            Jdk.epollControl(epoll, Epoll.EPOLL_CTL_ADD, engine.descriptor, Epoll.EPOLLIN);
            engine.pollNow();
        }
    }

    /// Leaves the kernel only the directions that are still on TCP.
    private int updateKernel(Interest interest) {
        int events = interest.wanted & ~interest.connection.moved;
        int before = interest.inKernel;
        if (events == before) {
            return 0;
        }
        interest.inKernel = events;
        int operation = events == 0 ? Epoll.EPOLL_CTL_DEL : before == 0 ? Epoll.EPOLL_CTL_ADD : Epoll.EPOLL_CTL_MOD;
        return Jdk.epollControl(epoll, operation, interest.connection.number, events);
    }

    private static long at(long events, int index) {
        return events + (long) index * epoll_event.SIZE;
    }

    private static int descriptorAt(long events, int index) {
        return RawMemory.getInt(epoll_event.data.in(at(events, index)));
    }

    private static void put(long events, int index, int descriptor, int ready) {
        epoll_event.events.set(at(events, index), ready);
        RawMemory.setInt(epoll_event.data.in(at(events, index)), descriptor);
    }
}
