package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import java.util.List;
import java.util.Map;

/// What a handshake settled. There is usually one rail, whose link carries the messages too.
public record ChosenLinks(
        MessageLink messages, Lane messageLane, List<Rail> rails, long peerFabric, Map<String, String> passedOver) {
    /// A link for remote memory.
    ///
    /// @param peerDevice the number of the peer's device in its keys
    /// @param transfers whether it takes reads and writes
    /// @param atomics whether it takes this side's atomics
    public record Rail(MemoryLink link, Lane lane, int peerDevice, boolean transfers, boolean atomics) {}
}
