package dev.verbena.core.tcp;

import dev.verbena.core.memory.RangeTable;
import dev.verbena.core.memory.ServedRequests;
import dev.verbena.core.wire.FrameWriter;
import dev.verbena.spi.LittleEndian;
import java.lang.foreign.MemorySegment;

/// Puts a peer's requests, and our answers, on the socket's frames.
final class Responder {
    private final StreamOwner owner;
    private final FrameWriter writer;
    private final ServedRequests requests;

    Responder(StreamOwner owner, RangeTable device) {
        this.owner = owner;
        writer = owner.writer();
        requests = new ServedRequests(device, DataFrames.MAX_REQUESTS, DataFrames.MAX_PIECE, owner::needsFlush);
    }

    void onRequest(int type, int slot, MemorySegment buffer, long body) {
        ServedRequests.Request request =
                requests.accept(ServedRequests.KINDS.get(type - DataFrames.READ), slot, buffer, body);
        if (type == DataFrames.WRITE) {
            request.streaming = true;
            owner.reader().expect(request, request.offset, request.length);
        } else {
            owner.needsFlush();
        }
    }

    /// Writes the answers that are ready, as far as there is room.
    void answer() {
        for (ServedRequests.Request request; (request = requests.oldest()) != null; requests.removeOldest()) {
            if (request.owesData && writer.reserve(0, request.length) >= 0) {
                request.owesData = false;
                request.streaming = true;
                writer.commit(DataFrames.DATA, request.length, 0);
                writer.attach(request, request.offset, request.length);
            }
            long body = writer.reserve(Long.BYTES);
            if (request.owesData || request.streaming || body < 0) {
                return;
            }
            writer.bytes().set(LittleEndian.LONG, body, request.value);
            writer.commit(DataFrames.RESULT, request.verdict, Long.BYTES);
        }
    }
}
