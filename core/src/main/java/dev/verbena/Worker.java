package dev.verbena;

import dev.verbena.core.worker.DefaultWorker;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/// One thread's queues. All work, and every call to a handler, happens inside [#poll] and [#await].
///
/// A worker and its endpoints belong to one thread at a time. Another thread may take over between
/// calls, which costs some microseconds; a call that overlaps another thread's throws
/// `IllegalStateException`. [#execute], [#schedule], [#wakeUp] and [#close] are safe from any thread.
public sealed interface Worker extends Executor, AutoCloseable permits DefaultWorker {
    Fabric fabric();

    /// Starts to connect, and never blocks. The handler gets `onConnected`, or `onClosed` with the cause.
    ///
    /// It tries only this address. [Fabric#connect], which may wait for a name server, tries all of a host's.
    Endpoint connect(InetSocketAddress address, EndpointHandler handler);

    /// Connects with options of its own.
    ///
    /// @throws IllegalArgumentException if a name in them is no transport's
    Endpoint connect(InetSocketAddress address, EndpointOptions options, EndpointHandler handler);

    /// Listens for connections. Port 0 takes a free one.
    ///
    /// @throws TransportException if the address cannot be bound
    Listener listen(InetSocketAddress address, ListenerHandler handler);

    /// Accepts a request, which may come from another worker's listener.
    ///
    /// If the request has expired, the handler gets `onClosed`.
    ///
    /// @throws IllegalStateException if the request was already answered
    /// @throws IllegalArgumentException if the listener's fabric has another secret than this worker's
    Endpoint accept(ConnectionRequest request, EndpointHandler handler);

    /// Accepts with options of its own.
    ///
    /// @throws IllegalArgumentException also if a name in them is no transport's
    Endpoint accept(ConnectionRequest request, EndpointOptions options, EndpointHandler handler);

    /// Does the work that is ready, and never sleeps. Handlers must not call it.
    ///
    /// @return how much was done, 0 if nothing
    /// @throws IllegalStateException if the worker is closed. Each thread but the one that closed it
    ///     first gets one call that returns 0, so that a loop on [#isOpen] ends quietly.
    int poll();

    /// Like [#poll], but sleeps until there is work, the time is up, [#wakeUp] is called or the thread is
    /// interrupted. The interrupt status is kept.
    ///
    /// It first polls for up to 250 µs, but only while work has lately come that soon, and never on a
    /// virtual thread. It gives way to other threads that want the core. A virtual thread that sleeps here is
    /// parked, and frees its carrier.
    int await(Duration timeout);

    /// Like [#await(Duration)], but always polls for the given time before it sleeps. That time counts
    /// towards the timeout, and zero sleeps at once.
    ///
    /// @throws IllegalArgumentException if the spin time is negative
    int await(Duration timeout, Duration spinTime);

    /// Runs a task in the next poll, under the rules for handlers. Tasks run in order, and one that throws is
    /// logged. A task that was accepted runs even if the worker is closed first.
    ///
    /// @throws RejectedExecutionException if the worker is closed
    @Override
    void execute(Runnable task);

    /// Runs a task as [#execute] does, in the first poll after a delay. Closing the worker cancels it.
    ///
    /// @return a future whose `cancel` is safe from any thread, and never interrupts
    /// @throws RejectedExecutionException if the worker is closed
    Future<?> schedule(Runnable task, Duration delay);

    /// Makes the current or the next [#await] return.
    void wakeUp();

    /// Returns a descriptor for another event loop to sleep on, after [#arm]. Never read or close it.
    ///
    /// @throws UnsupportedOperationException on systems other than Linux, or without native access
    int descriptor();

    /// Prepares to sleep on the [#descriptor]. Call it last: sending or polling undoes it.
    ///
    /// @return true if the descriptor will turn readable as soon as the worker needs a poll; false if it
    ///     needs one now
    boolean arm();

    boolean isOpen();

    /// Closes the listeners and endpoints, and waits up to the close timeout for their messages to be
    /// delivered. Handlers run on the calling thread meanwhile.
    ///
    /// Inside a handler it returns at once, and the poll in progress does the closing.
    @Override
    void close();
}
