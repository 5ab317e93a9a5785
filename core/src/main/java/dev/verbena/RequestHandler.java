package dev.verbena;

/// Answers the requests of [Connection#call]. Many run at once.
@FunctionalInterface
public interface RequestHandler {
    /// Returns the reply. What it throws is logged, and fails that one call, whose caller is shown its text.
    ///
    /// @param client is for reading or writing the caller's memory, or for sending it messages
    byte[] handle(Connection client, byte[] request) throws Exception;
}
