package dev.verbena.core.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.verbena.TransportException;
import dev.verbena.spi.MessageLink;

/// The constants of the stream: a preamble, then frames.
///
/// A frame is a type byte, a 24-bit body length, a 32-bit argument and the body.
public final class Frames {
    /// The newest version that this release speaks. Each side states its own, and both use the lower. Version 2
    /// adds ports, rails and the links of format 2.
    public static final int VERSION = 2;

    public static final int HEADER_SIZE = 8;
    public static final int MAX_BODY = MessageLink.MAX_MESSAGE_SIZE;

    public static final int HELLO = 1;
    public static final int WELCOME = 2;
    public static final int TRY = 3;
    public static final int ANSWER = 4;
    public static final int DECLINE = 5;
    public static final int PROVED = 6;
    public static final int CHOOSE = 7;
    public static final int READY = 8;

    public static final int CHALLENGE = 9;
    public static final int PROOF = 10;
    public static final int PORTS = 11;
    public static final int ECHO = 12;

    public static final int GOODBYE = 16;
    public static final int DONE = 17;
    public static final int ABORT = 18;

    public static final int MESSAGE_LIMIT = 20;
    public static final int MESSAGE_TAKEN = 21;

    public static final int LEASE = 24;
    public static final int GRANT = 25;
    public static final int REVOKE = 26;
    public static final int RETURN = 27;
    public static final int RAIL_DOWN = 28;
    public static final int STAGING = 29;

    /// Types from here on are the `tcp` transport's data.
    public static final int FIRST_DATA_TYPE = 32;

    /// The preamble is these bytes and then the version.
    static final byte[] MAGIC = "VERBENA".getBytes(US_ASCII);

    private Frames() {}

    public static TransportException violation(String what) {
        return new TransportException(TransportException.Kind.PROTOCOL, "the peer broke the protocol: " + what);
    }
}
