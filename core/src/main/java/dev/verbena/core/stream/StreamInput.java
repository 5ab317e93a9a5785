package dev.verbena.core.stream;

import dev.verbena.Endpoint;
import dev.verbena.Message;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/// The bytes that a stream can read: those left from earlier messages, and then the message that is being
/// delivered.
final class StreamInput {
    /// The endpoint is paused with this much unread. The limit grows each time a reader catches up, since what
    /// comes during a pause is copied once more.
    private static final int FIRST_LIMIT = 64 << 10;

    private static final int LAST_LIMIT = 1 << 20;

    private final UnreadBytes unread = new UnreadBytes();
    private @Nullable Message message;
    private int messageOffset;
    private int messageLeft;
    private int limit = FIRST_LIMIT;
    private int lastLimit = LAST_LIMIT;
    private @Nullable Endpoint paused;

    int available() {
        return unread.size() + messageLeft;
    }

    /// Lets reads take a message from where it lies, until [#keepRest].
    void offer(Message delivered) {
        message = delivered;
        messageOffset = 0;
        messageLeft = delivered.length();
    }

    void keepRest(Endpoint endpoint) {
        Message rest = message;
        int length = messageLeft;
        message = null;
        messageLeft = 0;
        if (rest != null && length > 0) {
            unread.add(rest.segment(), messageOffset, length);
            if (unread.size() >= limit) {
                paused = endpoint;
                endpoint.pause();
            }
        }
    }

    int read(MemorySegment target, long offset, int most) {
        int count = 0;
        if (unread.size() > 0) {
            count = unread.remove(target, offset, most);
            if (paused != null && unread.size() <= limit / 2) {
                limit = Math.min(2 * limit, lastLimit);
                resume();
            }
        }
        int direct = Math.min(most - count, messageLeft);
        if (direct > 0 && message != null) {
            message.copyTo(messageOffset, target, offset + count, direct);
            messageOffset += direct;
            messageLeft -= direct;
        }
        return count + direct;
    }

    void fixLimit(int bytes) {
        limit = bytes;
        lastLimit = bytes;
        if (unread.size() < limit) {
            resume();
        }
    }

    void discard() {
        unread.clear();
        messageLeft = 0;
        resume();
    }

    private void resume() {
        if (paused != null) {
            paused.resume();
            paused = null;
        }
    }
}
