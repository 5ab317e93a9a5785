package dev.verbena.nio.socket;

import dev.verbena.ByteStream;
import java.util.concurrent.atomic.AtomicLong;

/// How much one bridge may keep unread. Belongs to whoever has its engine.
///
/// A program may count on TCP's buffers, and write megabytes before it reads. So the allowance grows to their size,
/// while all bridges together stay within a share of the heap.
final class Allowance {
    /// Room for the message that passes the limit, so that the stream's ring need not double.
    private static final int SLACK = 64 << 10;

    private static final int LEAST = 256 << 10;
    private static final int MOST = 4 << 20;
    private static final AtomicLong SPARE = new AtomicLong(Runtime.getRuntime().maxMemory() / 16);

    private final ByteStream stream;
    private int size = LEAST;

    Allowance(ByteStream stream) {
        this.stream = stream;
        resize(LEAST);
    }

    void review() {
        int unread = stream.available();
        if (unread == 0 && size > LEAST) {
            SPARE.addAndGet(size - LEAST);
            resize(LEAST);
        } else if (unread >= size - SLACK && size < MOST) {
            if (SPARE.addAndGet(-size) >= 0) {
                resize(2 * size);
            } else {
                SPARE.addAndGet(size);
            }
        }
    }

    private void resize(int bytes) {
        size = bytes;
        stream.setReceiveBufferSize(bytes - SLACK);
    }
}
