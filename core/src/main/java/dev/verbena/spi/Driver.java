package dev.verbena.spi;

import org.jspecify.annotations.Nullable;

/// One transport's queues on one worker. Only the worker's thread calls it.
public interface Driver {
    /// What a driver tells a worker that wants to sleep.
    enum Rest {
        /// A descriptor given to [DriverHost#watch] will turn readable when there is work.
        SLEEP,
        /// Nothing will announce work, so the worker must wake on a timer.
        NAP,
        /// There is work now.
        BUSY;

        /// Returns whichever allows less rest.
        public Rest orLess(Rest other) {
            return compareTo(other) >= 0 ? this : other;
        }
    }

    /// Opens this side of a path. The connecting side opens first. One owner may have several links at once.
    ///
    /// @param port one of [Transport#ports]. It is null if there are none, and for a client of the first release,
    ///     whose port the server must match by itself.
    /// @throws dev.verbena.TransportException if this transport cannot serve the connection
    Link newLink(LinkOwner owner, @Nullable Port port);

    /// Reports finished work to the links' owners, and returns how much there was.
    int poll();

    Rest arm();

    /// Called once, after every link is destroyed.
    void close();
}
