package dev.verbena.bench;

import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.VerbsDevice;

/// Connects a queue pair to itself, on InfiniBand, for writes.
public final class Loopback {
    private Loopback() {}

    public static void connect(QueuePair pair, VerbsDevice device) {
        pair.modify(QueuePairAttributes.to(State.INIT).port(1).partitionIndex(0).access(MemoryAccess.REMOTE_WRITE));
        pair.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(AddressPath.toLid(1, device.port(1).lid()))
                .mtu(1024)
                .peerNumber(pair.number())
                .receiveSequence(0)
                .incomingReads(0)
                .notReadyTimer(0));
        pair.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(0)
                .outgoingReads(0)
                .ackTimeout(0)
                .retries(0)
                .notReadyRetries(0));
    }
}
