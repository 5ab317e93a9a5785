package dev.verbena.core.endpoint;

import dev.verbena.core.handshake.ChosenLinks;
import dev.verbena.core.rma.Leases;
import dev.verbena.core.rma.OperationQueue;
import dev.verbena.core.rma.RemoteRegions;
import java.net.InetSocketAddress;

/// The parts of a session that exist once its handshake has succeeded.
record Established(
        ChosenLinks chosen,
        InetSocketAddress localAddress,
        OperationQueue operations,
        RemoteRegions imports,
        Leases leases) {
    static Established of(Session session, ChosenLinks chosen) {
        return new Established(
                chosen,
                session.localAddress(),
                new OperationQueue(session, chosen.memory()),
                new RemoteRegions(session, chosen),
                new Leases(session, chosen.memory().device()));
    }
}
