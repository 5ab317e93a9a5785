package dev.verbena.core.engine;

import java.net.InetSocketAddress;

/// The parts of a session that exist once its handshake has succeeded.
record Established(
        Agreement agreement,
        InetSocketAddress localAddress,
        OperationQueue operations,
        Imports imports,
        Leases leases) {
    static Established of(Session session, Agreement agreement) {
        return new Established(
                agreement,
                session.localAddress(),
                new OperationQueue(session, agreement.memory()),
                new Imports(session, agreement),
                new Leases(session, agreement.memory().device()));
    }
}
