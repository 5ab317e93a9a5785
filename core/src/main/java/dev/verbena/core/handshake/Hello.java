package dev.verbena.core.handshake;

import dev.verbena.core.wire.Frames;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import java.util.List;
import java.util.stream.Stream;

/// A client's first frame: its fabric, a nonce, and the transports that it would use.
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Hello(long fabricId, byte[] nonce, List<Offer> offers) {
    /// A transport, and the one that it speaks as, which is usually itself.
    record Offer(String name, String protocol) {}

    static final int MOST_TRANSPORTS = 32;

    Encoder encode() {
        Encoder out = new Encoder().int64(fabricId).bytes(nonce).int8(offers.size());
        offers.forEach(offer -> out.text(offer.name()).text(offer.protocol()));
        // The blank line makes a server of a text protocol, such as HTTP, answer at once. Without it, such a server
        // would wait for the line to end.
        return out.text("\r\n\r\n");
    }

    static Hello decode(Decoder in) {
        long fabricId = in.int64();
        byte[] nonce = in.bytes();
        int count = in.int8();
        if (count > MOST_TRANSPORTS) {
            throw Frames.violation("it offered " + count + " transports");
        }
        return new Hello(
                fabricId,
                nonce,
                Stream.generate(() -> new Offer(in.text(), in.text()))
                        .limit(count)
                        .toList());
    }
}
