package dev.verbena.ofi;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/// The end of an operation. The queue reuses it, so it is valid only during its handler, on that
/// thread, and only until the handler polls.
///
/// If the operation failed, only its endpoint, kind, token and failure mean anything.
@SuppressWarnings("exports")
public final class Completion {
    /// What an operation did. Later releases may add more.
    public enum Kind {
        SEND,
        RECEIVE,
        READ,
        WRITE
    }

    @Nullable
    OfiEndpoint endpoint;

    Kind kind = Kind.SEND;
    long token;
    long length;
    long tag;

    @Nullable
    OfiException failure;

    Completion() {}

    public OfiEndpoint endpoint() {
        return requireNonNull(endpoint);
    }

    public Kind kind() {
        return kind;
    }

    /// Returns the token that the operation was posted with.
    public long token() {
        return token;
    }

    /// Returns how many bytes a receive got. It means nothing for other operations.
    public long length() {
        return length;
    }

    /// Returns the tag of the message that a tagged receive got. It means nothing for other operations.
    public long tag() {
        return tag;
    }

    /// Returns why the operation failed, or null if it succeeded.
    public @Nullable OfiException failure() {
        return failure;
    }
}
