package dev.verbena.nio.hook;

import dev.verbena.core.upgrade.Doorkeeper;
import dev.verbena.core.upgrade.UpgradeSettings;
import dev.verbena.ffi.RawMemory;
import dev.verbena.nio.engine.Engines;
import dev.verbena.nio.jdk.Jdk;
import dev.verbena.nio.socket.Connection;
import dev.verbena.nio.socket.EpollSet;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.DatagramChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/// What the JDK calls once it is patched. A hook takes the first arguments of the call that it replaces, and makes
/// that call itself for a descriptor that the agent has no interest in.
@SuppressWarnings("UnusedVariable") // A dispatcher comes first in some calls.
final class Hooks {
    private Hooks() {}

    static void opened(SocketChannel channel) {
        Connection.track(channel);
    }

    static int read(FileDescriptor fd, ByteBuffer target) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null ? Jdk.read(fd, target) : connection.input.read(target);
    }

    static long readMany(FileDescriptor fd, ByteBuffer[] targets, int offset, int length) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null
                ? Jdk.read(fd, targets, offset, length)
                : connection.input.read(targets, offset, length);
    }

    static int readRaw(Object dispatcher, FileDescriptor fd, long address, int length) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null ? Jdk.read(fd, address, length) : connection.input.read(view(address, length));
    }

    static int write(FileDescriptor fd, ByteBuffer source) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null ? Jdk.write(fd, source) : connection.output.write(source);
    }

    static long writeMany(FileDescriptor fd, ByteBuffer[] sources, int offset, int length) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null
                ? Jdk.write(fd, sources, offset, length)
                : connection.output.write(sources, offset, length);
    }

    static int writeRaw(Object dispatcher, FileDescriptor fd, long address, int length) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null ? Jdk.write(fd, address, length) : connection.output.write(view(address, length));
    }

    static long transferTo(
            Object dispatcher, FileDescriptor file, long position, long count, FileDescriptor target, boolean append)
            throws IOException {
        Connection connection = Connection.of(target);
        return connection == null
                ? Jdk.transferTo(file, position, count, target, append)
                : connection.output.transfer(file, position, count);
    }

    static int available(FileDescriptor fd) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null ? Jdk.available(fd) : connection.input.available();
    }

    static int sendUrgent(FileDescriptor fd, byte data) throws IOException {
        Connection connection = Connection.of(fd);
        return connection == null || connection.output.keepOnTcp("it carries urgent data")
                ? Jdk.sendUrgent(fd, data)
                : 1;
    }

    static void park(SocketChannel channel, int event) throws IOException {
        parkTimed(channel, event, 0);
    }

    static void parkTimed(SocketChannel channel, int event, long nanos) throws IOException {
        Connection connection = Connection.of(Jdk.descriptorOf(channel));
        if (connection == null) {
            Jdk.park(channel, event, nanos);
        } else {
            connection.park(event, nanos);
        }
    }

    static void shutdown(FileDescriptor fd, int how) throws IOException {
        Jdk.shutdown(fd, how);
        Connection connection = Connection.of(fd);
        if (connection != null) {
            connection.shutDown(how);
        }
    }

    static void closing(SocketChannel channel) {
        Connection connection = Connection.of(Jdk.descriptorOf(channel));
        if (connection != null) {
            connection.close();
        }
    }

    static void close(Object dispatcher, FileDescriptor fd) throws IOException {
        Connection.forget(fd);
        Jdk.close(fd);
    }

    static void listening(ServerSocketChannel channel) {
        try {
            if (channel.getLocalAddress() instanceof InetSocketAddress address) {
                Doorkeeper.listening(channel, address, Engines::hasSecret);
            }
        } catch (IOException closedMeanwhile) {
            // It needs no door.
        }
    }

    static void listenerClosing(ServerSocketChannel channel) {
        Doorkeeper.listenerClosing(channel);
    }

    static void bindingDatagram(DatagramChannel channel, @Nullable SocketAddress address) {
        if (address instanceof InetSocketAddress inet
                && UpgradeSettings.current().namesSubnets()) {
            Doorkeeper.giveUpUdpPort(inet.getPort());
        }
    }

    static int epollControl(int epoll, int operation, int fd, int events) {
        Connection connection = Connection.of(fd);
        return connection == null
                ? Jdk.epollControl(epoll, operation, fd, events)
                : EpollSet.open(epoll).control(connection, events);
    }

    static int epollWait(int epoll, long events, int most, int millis) throws IOException {
        return EpollSet.open(epoll).await(events, most, millis);
    }

    static void parkOnEpoll(int epoll, long nanos) throws IOException {
        EpollSet.open(epoll).park(nanos);
    }

    static void closeEpoll(int epoll) throws IOException {
        EpollSet.open(epoll).close();
        Jdk.closeEpoll(epoll);
    }

    static ByteBuffer view(long address, int length) {
        return RawMemory.ALL.asSlice(address, length).asByteBuffer();
    }
}
