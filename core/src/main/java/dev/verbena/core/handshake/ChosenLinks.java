package dev.verbena.core.handshake;

import dev.verbena.Lane;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.MessageLink;
import java.util.List;
import java.util.Map;

/// What a handshake settled. The two links are usually one.
///
/// @param peerDevice the number of the peer's memory device in its keys
public record ChosenLinks(
        MessageLink messages,
        MemoryLink memory,
        long peerFabric,
        int peerDevice,
        List<Lane> lanes,
        Map<String, String> passedOver) {
    public Lane lane(Lane.Role role) {
        return lanes.stream().filter(lane -> lane.role() == role).findFirst().orElseThrow();
    }

    @SuppressWarnings("ReferenceEquality")
    public void flush() {
        messages.flush();
        if (memory != messages) {
            memory.flush();
        }
    }
}
