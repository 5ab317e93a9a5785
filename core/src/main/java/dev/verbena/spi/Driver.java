package dev.verbena.spi;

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

    /// Opens this side of a path. The connecting side opens first.
    ///
    /// @throws dev.verbena.TransportException if this transport cannot serve the connection
    Link newLink(LinkOwner owner);

    /// Reports finished work to the links' owners, and returns how much there was.
    int poll();

    Rest arm();

    /// Called once, after every link is destroyed.
    void close();
}
