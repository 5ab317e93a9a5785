package dev.verbena.ofi;

/// The operations that an endpoint posts.
enum Call {
    SEND("fi_send", Completion.Kind.SEND, Capability.MESSAGES),
    RECEIVE("fi_recv", Completion.Kind.RECEIVE, Capability.MESSAGES),
    SEND_TAGGED("fi_tsend", Completion.Kind.SEND, Capability.TAGGED),
    RECEIVE_TAGGED("fi_trecv", Completion.Kind.RECEIVE, Capability.TAGGED),
    READ("fi_read", Completion.Kind.READ, Capability.RMA),
    WRITE("fi_write", Completion.Kind.WRITE, Capability.RMA),
    WRITE_DELIVERED("fi_writemsg", Completion.Kind.WRITE, Capability.RMA);

    final String function;
    final Completion.Kind kind;
    final Capability needs;

    Call(String function, Completion.Kind kind, Capability needs) {
        this.function = function;
        this.kind = kind;
        this.needs = needs;
    }

    /// Returns whether the provider writes to the local buffer.
    boolean fillsBuffer() {
        return kind == Completion.Kind.RECEIVE || kind == Completion.Kind.READ;
    }
}
