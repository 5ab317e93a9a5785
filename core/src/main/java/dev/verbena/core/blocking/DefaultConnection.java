package dev.verbena.core.blocking;

import dev.verbena.Connection;
import dev.verbena.Counters;
import dev.verbena.Lane;
import dev.verbena.Region;
import dev.verbena.RemoteRegion;
import dev.verbena.RequestHandler;
import dev.verbena.TransportException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/// A connection as its callers see it. Each method makes a [Call], which the loop's holder carries out.
public final class DefaultConnection implements Connection {
    final ConnectionEvents events;
    private volatile boolean closedHere;

    /// Takes what to run on the loop when it has connected, and when it has ended or failed to connect.
    DefaultConnection(Loop loop, Consumer<DefaultConnection> whenConnected, Consumer<TransportException> whenEnded) {
        events = new ConnectionEvents(loop, () -> whenConnected.accept(this), whenEnded);
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return events.endpoint().remoteAddress();
    }

    @Override
    public InetSocketAddress localAddress() {
        return events.endpoint().localAddress();
    }

    @Override
    public List<Lane> lanes() {
        return events.endpoint().lanes();
    }

    @Override
    public Map<String, String> passedOver() {
        return events.endpoint().passedOver();
    }

    @Override
    public Counters counters() {
        return events.endpoint().counters();
    }

    @Override
    public int maxMessageSize() {
        return events.endpoint().maxMessageSize();
    }

    @Override
    public boolean hasAtomics() {
        return events.endpoint().hasAtomics();
    }

    @Override
    public boolean isOpen() {
        return !closedHere && !events.closed.isDone() && events.endpoint().isConnected();
    }

    @Override
    public RemoteRegion remote(byte[] key) {
        return new Step<>(events.loop, () -> {
                    events.requireOpen();
                    return events.endpoint().remote(key);
                })
                .awaitUninterruptibly();
    }

    @Override
    public byte @Nullable [] receive() throws InterruptedException {
        return receive(Call.FOR_EVER);
    }

    @Override
    public void send(byte[] message, Duration timeout) throws InterruptedException {
        new Send(events, message).await(timeout);
    }

    @Override
    public CompletableFuture<@Nullable Void> sendAsync(byte[] message, Duration timeout) {
        return new Send(events, message).future(timeout);
    }

    @Override
    public void send(Region source, long offset, int length, Duration timeout) throws InterruptedException {
        events.operations.send(source, offset, length).await(timeout);
    }

    @Override
    public CompletableFuture<@Nullable Void> sendAsync(Region source, long offset, int length, Duration timeout) {
        return events.operations.send(source, offset, length).future(timeout);
    }

    @Override
    public byte @Nullable [] receive(Duration timeout) throws InterruptedException {
        return events.receives.intoArray().await(timeout);
    }

    @Override
    public CompletableFuture<byte @Nullable []> receiveAsync(Duration timeout) {
        return events.receives.intoArray().future(timeout);
    }

    @Override
    public int receive(Region target, long offset, int capacity, Duration timeout) throws InterruptedException {
        return events.receives.intoRegion(target, offset, capacity).await(timeout);
    }

    @Override
    public CompletableFuture<Integer> receiveAsync(Region target, long offset, int capacity, Duration timeout) {
        return events.receives.intoRegion(target, offset, capacity).future(timeout);
    }

    @Override
    public byte[] call(byte[] request, Duration timeout) throws InterruptedException {
        return events.requests.call(request).await(timeout);
    }

    @Override
    public CompletableFuture<byte[]> callAsync(byte[] request, Duration timeout) {
        return events.requests.call(request).future(timeout);
    }

    @Override
    public void read(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout)
            throws InterruptedException {
        readCall(local, localOffset, remote, remoteOffset, length).await(timeout);
    }

    @Override
    public CompletableFuture<@Nullable Void> readAsync(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout) {
        return readCall(local, localOffset, remote, remoteOffset, length).future(timeout);
    }

    @Override
    public void write(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout)
            throws InterruptedException {
        writeCall(local, localOffset, remote, remoteOffset, length).await(timeout);
    }

    @Override
    public CompletableFuture<@Nullable Void> writeAsync(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length, Duration timeout) {
        return writeCall(local, localOffset, remote, remoteOffset, length).future(timeout);
    }

    @Override
    public long fetchAndAdd(RemoteRegion remote, long offset, long delta, Duration timeout)
            throws InterruptedException {
        return fetchAndAddCall(remote, offset, delta).await(timeout);
    }

    @Override
    public CompletableFuture<Long> fetchAndAddAsync(RemoteRegion remote, long offset, long delta, Duration timeout) {
        return fetchAndAddCall(remote, offset, delta).future(timeout);
    }

    @Override
    public long compareAndSwap(RemoteRegion remote, long offset, long expected, long replacement, Duration timeout)
            throws InterruptedException {
        return compareAndSwapCall(remote, offset, expected, replacement).await(timeout);
    }

    @Override
    public CompletableFuture<Long> compareAndSwapAsync(
            RemoteRegion remote, long offset, long expected, long replacement, Duration timeout) {
        return compareAndSwapCall(remote, offset, expected, replacement).future(timeout);
    }

    @Override
    public ByteChannel channel(Duration timeout) {
        // A connection that has ended says so at the first read or write, as an IOException.
        new Step<>(events.loop, () -> events.end != null || StreamCalls.of(events) != null).awaitUninterruptibly();
        return new ConnectionChannel(this, timeout);
    }

    @Override
    public InputStream inputStream(Duration timeout) {
        return Channels.newInputStream(channel(timeout));
    }

    @Override
    public OutputStream outputStream(Duration timeout) {
        return Channels.newOutputStream(channel(timeout));
    }

    @Override
    public void shutdownOutput() throws IOException {
        new ConnectionChannel(this, Call.FOR_EVER).shutdownOutput();
    }

    @Override
    public void close() {
        beginClose();
        events.loop.join(events.closed);
        TransportException lost = events.unreported.getAndSet(null);
        if (lost != null) {
            throw new TransportException(lost.kind(), "what was sent may not have arrived: " + lost.getMessage(), lost);
        }
    }

    @Override
    public void abort() {
        closedHere = true;
        events.loop.runOrExecute(events.endpoint()::abort);
    }

    @Override
    public String toString() {
        return "connection to " + events.peer() + " " + lanes();
    }

    boolean isClosedHere() {
        return closedHere;
    }

    void beginClose() {
        closedHere = true;
        events.loop.runOrExecute(events::beginClose);
    }

    void serve(RequestHandler handler, Executor executor) {
        events.loop.runOrExecute(() -> {
            if (!events.closed.isDone()) {
                events.replies = Replies.by(this, handler, executor);
                events.listen();
            }
        });
    }

    private Call<@Nullable Void> readCall(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length) {
        return events.operations.transfer(
                (endpoint, token) -> endpoint.read(local, localOffset, remote, remoteOffset, length, token));
    }

    private Call<@Nullable Void> writeCall(
            Region local, long localOffset, RemoteRegion remote, long remoteOffset, long length) {
        return events.operations.transfer(
                (endpoint, token) -> endpoint.write(local, localOffset, remote, remoteOffset, length, token));
    }

    private Call<Long> fetchAndAddCall(RemoteRegion remote, long offset, long delta) {
        return events.operations.atomic((endpoint, token) -> endpoint.fetchAndAdd(remote, offset, delta, token));
    }

    private Call<Long> compareAndSwapCall(RemoteRegion remote, long offset, long expected, long replacement) {
        return events.operations.atomic(
                (endpoint, token) -> endpoint.compareAndSwap(remote, offset, expected, replacement, token));
    }
}
