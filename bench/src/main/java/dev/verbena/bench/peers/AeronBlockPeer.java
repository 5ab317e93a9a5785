package dev.verbena.bench.peers;

import static io.aeron.protocol.DataHeaderFlyweight.BEGIN_AND_END_FLAGS;
import static io.aeron.protocol.DataHeaderFlyweight.HEADER_LENGTH;
import static io.aeron.protocol.DataHeaderFlyweight.TERM_ID_FIELD_OFFSET;
import static io.aeron.protocol.DataHeaderFlyweight.TERM_OFFSET_FIELD_OFFSET;
import static io.aeron.protocol.HeaderFlyweight.CURRENT_VERSION;
import static io.aeron.protocol.HeaderFlyweight.HDR_TYPE_DATA;
import static io.aeron.protocol.HeaderFlyweight.TYPE_FIELD_OFFSET;

import dev.verbena.bench.harness.Mode;
import io.aeron.logbuffer.BlockHandler;
import io.aeron.logbuffer.FrameDescriptor;
import io.aeron.protocol.DataHeaderFlyweight;
import java.io.IOException;
import org.agrona.BitUtil;
import org.agrona.concurrent.UnsafeBuffer;

/// Aeron's batch API for 8-byte messages: `offerBlock` appends frames that the sender laid out, and `blockPoll` hands
/// them over together. Each message is still a frame of its own, so the receiver may use the ordinary `poll` instead.
final class AeronBlockPeer extends AeronPeer {
    private static final int FRAME = BitUtil.align(HEADER_LENGTH + Long.BYTES, FrameDescriptor.FRAME_ALIGNMENT);
    private static final int BYTES_PER_POLL = 256 * FRAME;

    private final boolean readsBlocks;
    private final UnsafeBuffer block = new UnsafeBuffer(alignedBuffer(BATCH * FRAME));
    private final BlockHandler reader = (buffer, offset, length, _, _) -> {
        for (int at = offset; at < offset + length; ) {
            if (buffer.getShort(at + TYPE_FIELD_OFFSET) == HDR_TYPE_DATA) {
                sink += buffer.getLong(at + HEADER_LENGTH);
                received++;
            }
            at += BitUtil.align(buffer.getInt(at), FrameDescriptor.FRAME_ALIGNMENT);
        }
    };

    AeronBlockPeer(boolean client, Mode mode, boolean readsBlocks) throws IOException {
        super(client, mode, Long.BYTES);
        this.readsBlocks = readsBlocks;
        DataHeaderFlyweight header = new DataHeaderFlyweight();
        for (int at = 0; at < block.capacity(); at += FRAME) {
            header.wrap(block, at, HEADER_LENGTH);
            header.sessionId(out.sessionId())
                    .streamId(out.streamId())
                    .version(CURRENT_VERSION)
                    .flags(BEGIN_AND_END_FLAGS)
                    .headerType(HDR_TYPE_DATA)
                    .frameLength(HEADER_LENGTH + Long.BYTES);
        }
    }

    @Override
    void send(long count) {
        for (long left = count; left > 0; ) {
            left -= sendBlock((int) Math.min(left, BATCH));
        }
    }

    @Override
    int poll() {
        return readsBlocks ? in.blockPoll(reader, BYTES_PER_POLL) : super.poll();
    }

    /// Returns how many messages it sent, since a block cannot cross the end of a term.
    private int sendBlock(int most) {
        long position = out.position();
        int termOffset = (int) position & (TERM - 1);
        int termId = out.initialTermId() + (int) (position >> out.positionBitsToShift());
        int length = Math.min(most * FRAME, TERM - termOffset);
        for (int at = 0; at < length; at += FRAME) {
            block.putInt(at + TERM_OFFSET_FIELD_OFFSET, termOffset + at);
            block.putInt(at + TERM_ID_FIELD_OFFSET, termId);
            block.putLong(at + HEADER_LENGTH, at);
        }
        while (out.offerBlock(block, 0, length) < 0) {
            runDriver();
        }
        return length / FRAME;
    }
}
