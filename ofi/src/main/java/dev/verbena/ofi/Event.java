package dev.verbena.ofi;

import dev.verbena.ffi.Lifetime;
import dev.verbena.ffi.Scratch;
import dev.verbena.ofi.binding.Structs.fi_info;
import dev.verbena.ofi.binding.Tables.fi_ops_cm;
import dev.verbena.ofi.binding.Tables.fid_pep;
import java.util.function.LongSupplier;

/// What an [EventQueue] reports: a copy, which any thread may keep. Later releases may add more kinds.
public abstract sealed class Event {
    private final byte[] data;

    Event(byte[] data) {
        this.data = data;
    }

    /// Returns what the peer gave to `connect`, `accept` or `reject`.
    ///
    /// Some providers pad it, so its length says nothing.
    public final byte[] privateData() {
        return data.clone();
    }

    /// A client that wants to connect. Answer with [Domain#openMsgEndpoint] or [#reject]. Thread-safe.
    ///
    /// It holds the client's connection until it is answered, or its listener closes.
    public static final class ConnectionRequest extends Event {
        final FabricInfo info;
        private final PassiveEndpoint listener;
        final Lifetime lifetime = new Lifetime("connection request", () -> {});
        private boolean answered;

        ConnectionRequest(PassiveEndpoint listener, FabricInfo info, byte[] data) {
            super(data);
            this.listener = listener;
            this.info = info;
        }

        public PassiveEndpoint listener() {
            return listener;
        }

        /// Returns the name of the domain that the request came through.
        public String domainName() {
            return info.domainName();
        }

        /// Refuses the client, which gets [Failed] with the data. Does nothing if already answered.
        public synchronized void reject(byte[] privateData) {
            if (answered) {
                return;
            }
            Fids.checkConnectionData(listener.endpoint, privateData);
            answer(() -> refuse(privateData));
        }

        /// Opens the endpoint that takes the request over. If that fails, only a rejection frees the connection.
        long open(LongSupplier create) {
            return answer(() -> {
                try {
                    return create.getAsLong();
                } catch (OfiException e) {
                    refuse(new byte[0]);
                    throw e;
                }
            });
        }

        /// A failed attempt may have spent the request's handle, so there is never a second.
        private synchronized long answer(LongSupplier use) {
            if (answered) {
                throw new IllegalStateException("the connection request was already answered");
            }
            answered = true;
            try {
                return use.getAsLong();
            } finally {
                lifetime.close();
            }
        }

        /// Rejects the request. That fails only if the client has already gone, which has the same effect.
        private long refuse(byte[] privateData) {
            long passive = listener.endpoint;
            try (Scratch scratch = new Scratch()) {
                return info.use(raw -> fi_ops_cm.reject.call(
                        fid_pep.cm.get(passive),
                        passive,
                        fi_info.handle.get(raw),
                        scratch.bytes(privateData),
                        privateData.length));
            }
        }
    }

    /// Something that happened to one connection.
    public abstract static sealed class OfEndpoint extends Event {
        private final MsgEndpoint endpoint;

        OfEndpoint(MsgEndpoint endpoint, byte[] data) {
            super(data);
            this.endpoint = endpoint;
        }

        public final MsgEndpoint endpoint() {
            return endpoint;
        }
    }

    /// The endpoint may now send.
    public static final class Connected extends OfEndpoint {
        Connected(MsgEndpoint endpoint, byte[] data) {
            super(endpoint, data);
        }
    }

    /// The peer disconnected or died. Some providers also report this side's [MsgEndpoint#disconnect].
    ///
    /// The endpoint must still be closed.
    public static final class Disconnected extends OfEndpoint {
        Disconnected(MsgEndpoint endpoint) {
            super(endpoint, new byte[0]);
        }
    }

    /// The connection was refused or broke. The endpoint must still be closed.
    public static final class Failed extends OfEndpoint {
        private final OfiException cause;

        Failed(MsgEndpoint endpoint, OfiException cause, byte[] data) {
            super(endpoint, data);
            this.cause = cause;
        }

        public OfiException cause() {
            return cause;
        }
    }
}
