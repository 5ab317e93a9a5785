package dev.verbena.core.endpoint;

import dev.verbena.Completion;
import dev.verbena.Endpoint;
import dev.verbena.EndpointHandler;
import dev.verbena.Message;
import dev.verbena.TransportException;
import dev.verbena.core.diagnostics.Failures;
import org.jspecify.annotations.Nullable;

/// Calls the user's handler. Whatever it throws fails its endpoint, and nothing else.
public final class Callbacks {
    private final Session session;
    private final Endpoint endpoint;
    private final EndpointHandler handler;

    Callbacks(Session session, Endpoint endpoint, EndpointHandler handler) {
        this.session = session;
        this.endpoint = endpoint;
        this.handler = handler;
    }

    void connected() {
        session.loop.countWork();
        try {
            handler.onConnected(endpoint);
        } catch (Throwable thrown) {
            failed("onConnected", thrown);
        }
    }

    void message(Message message) {
        session.loop.countWork();
        try {
            handler.onMessage(endpoint, message);
        } catch (Throwable thrown) {
            failed("onMessage", thrown);
        }
    }

    public void completion(Completion completion) {
        session.loop.countWork();
        try {
            handler.onCompletion(endpoint, completion);
        } catch (Throwable thrown) {
            failed("onCompletion", thrown);
        }
    }

    void writable() {
        session.loop.countWork();
        try {
            handler.onWritable(endpoint);
        } catch (Throwable thrown) {
            failed("onWritable", thrown);
        }
    }

    void closed(@Nullable TransportException cause) {
        session.loop.countWork();
        try {
            handler.onClosed(endpoint, cause);
        } catch (Throwable thrown) {
            failed("onClosed", thrown);
        }
    }

    private void failed(String method, Throwable thrown) {
        var failure = new TransportException(
                TransportException.Kind.HANDLER, "the handler's " + method + " threw " + thrown, thrown);
        if (!session.fail(failure)) {
            Failures.LOG.log(System.Logger.Level.WARNING, failure.getMessage(), thrown);
        }
    }
}
