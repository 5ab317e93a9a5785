package dev.verbena.netty;

import dev.verbena.Endpoint;
import dev.verbena.TransportException;
import dev.verbena.core.upgrade.Offer;
import dev.verbena.core.upgrade.Prologue;
import dev.verbena.core.upgrade.UpgradeLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// The stream that takes a plain connection over, once its prologue has come. Belongs to the event loop.
final class SocketBridge extends ChannelStream implements Offer.Caller {
    private final SocketUpgrade upgrade;
    private final byte[] token;
    private final boolean client;
    private final Consumer<@Nullable String> onOutcome;
    private final Prologue prologue;
    private boolean attached;
    private boolean dismissed;
    private boolean heardCount;

    /// @param onOutcome is told null once the connection has taken it, or else why it never will
    SocketBridge(SocketUpgrade upgrade, byte[] token, boolean client, Consumer<@Nullable String> onOutcome) {
        super(upgrade.channel);
        this.upgrade = upgrade;
        this.token = token;
        this.client = client;
        this.onOutcome = onOutcome;
        prologue = new Prologue(token, client);
    }

    /// Writes the rest of the write that had TCP's last byte.
    long writeFirst(ByteBuffer[] sources, int count) throws IOException {
        long done = write(Prologue.withSeam(sources, 0, count), count + 1);
        if (done == 0) {
            throw new IOException("Broken pipe: the connection's new transport had no room for its first byte");
        }
        return done - 1;
    }

    boolean awaitsSeam() {
        return !prologue.isWhole() && !closed;
    }

    @Override
    public void dismiss() {
        if (!attached) {
            dismissed = true;
            stream.close();
        }
    }

    @Override
    public void onClosed(Endpoint endpoint, @Nullable TransportException failure) {
        if (!attached) {
            dismissed = true;
            onOutcome.accept(failure == null ? "it closed while moving" : UpgradeLog.reason(failure));
        } else if (failure != null) {
            UpgradeLog.note(() -> upgrade + " broke: " + failure.getMessage());
        }
        super.onClosed(endpoint, failure);
    }

    /// The prologue is read first, since our own output moves only after it.
    @Override
    void discard() {
        if (heardCount || !channel.isOpen()) {
            super.discard();
        }
    }

    @Override
    void onChange() {
        Endpoint endpoint = stream.endpoint();
        if (!dismissed && endpoint != null && channel.isOpen() && !prologue.isWhole()) {
            advancePrologue(endpoint);
        }
        if (channel.inputShutDown && attached) {
            discard();
        }
        if (equals(upgrade.movedInput())) {
            super.onChange();
        } else {
            channel.schedule();
        }
    }

    /// The agent resets a connection on TCP, and then closes its bridge cleanly.
    @Override
    @Nullable
    IOException failureAtEnd() {
        try {
            channel.settle().sockets.read(upgrade.socket, ByteBuffer.allocate(1));
        } catch (IOException reset) {
            return reset;
        }
        return super.failureAtEnd();
    }

    private void advancePrologue(Endpoint endpoint) {
        prologue.readFrom(stream);
        if (!attached && prologue.hasToken()) {
            attached = prologue.tokenIs(token) && upgrade.attach(this);
            if (!attached) {
                dismiss();
                return;
            }
            onOutcome.accept(null);
            if (client) {
                Prologue.send(stream, ByteBuffer.wrap(token));
            } else {
                upgrade.nameOutput();
            }
        }
        if (attached && !heardCount && prologue.hasCount()) {
            heardCount = upgrade.endInputAt(prologue.count(), endpoint);
            if (!heardCount) {
                dismissed = true;
                endpoint.abort();
            }
        }
    }
}
