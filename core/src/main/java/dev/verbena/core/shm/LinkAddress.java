package dev.verbena.core.shm;

import dev.verbena.core.memory.SharedFile;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import org.jspecify.annotations.Nullable;

/// What one end of a link tells the other in the handshake.
///
/// @param contact null in version 1, which knows only `/proc`
record LinkAddress(
        int version,
        int user,
        int process,
        int number,
        SharedFile.Ticket ring,
        Doorbell.Address bell,
        @Nullable Contact contact) {
    /// Records are packed if both ends have at least this.
    static final int VERSION = 2;

    /// How to exchange descriptors where `/proc` cannot be used.
    ///
    /// @param socket the id of the client's socket, which a server repeats if it has sent its descriptors there
    /// @param trouble why a client does not listen everywhere, or empty
    record Contact(Namespaces namespaces, long socket, String trouble) {}

    static LinkAddress decode(byte[] bytes) {
        Decoder in = Link.decodeAddress(bytes, 1);
        int version = Byte.toUnsignedInt(bytes[0]);
        return new LinkAddress(
                version,
                in.int32(),
                in.int32(),
                in.int32(),
                SharedFile.Ticket.decode(in),
                Doorbell.Address.decode(in),
                version == 1 ? null : new Contact(Namespaces.decode(in), in.int64(), in.text()));
    }

    byte[] encode() {
        Encoder out = new Encoder().int8(version).int32(user).int32(process).int32(number);
        bell.encode(ring.encode(out));
        if (contact != null) {
            contact.namespaces().encode(out).int64(contact.socket()).text(contact.trouble());
        }
        return out.toBytes();
    }

    /// Names the same files by the descriptors that they arrived as: the ring, the bell's page and its pipe.
    LinkAddress at(int[] descriptors) {
        return new LinkAddress(
                version,
                user,
                process,
                number,
                new SharedFile.Ticket(descriptors[0], ring.high(), ring.low()),
                bell.at(descriptors[1], descriptors[2]),
                contact);
    }
}
