package dev.verbena.nio.jdk;

import dev.verbena.ffi.Downcalls;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;

/// The calls inside `sun.nio.ch` that the agent replaces, as they were. Reads and writes return a count or a
/// status.
public final class Jdk {
    public static final int EOF = -1;
    public static final int UNAVAILABLE = -2;
    public static final int INTERRUPTED = -3;
    public static final int UNSUPPORTED_CASE = -6;
    public static final int SHUT_RD = 0;
    public static final int SHUT_WR = 1;

    /// The last slot, which comes after that of the application's hooks.
    private static final int SHUTDOWN_SLOT = 9;

    /// Has all rights in `sun.nio.ch`.
    public static final Lookup INSIDE;

    private static final MethodHandle NUMBER;
    private static final MethodHandle DESCRIPTOR;
    private static final MethodHandle READ;
    private static final MethodHandle READ_MANY;
    private static final MethodHandle READ_RAW;
    private static final MethodHandle WRITE;
    private static final MethodHandle WRITE_MANY;
    private static final MethodHandle WRITE_RAW;
    private static final MethodHandle TRANSFER;
    private static final MethodHandle AVAILABLE;
    private static final MethodHandle SEND_URGENT;
    private static final MethodHandle SHUTDOWN;
    private static final MethodHandle CLOSE;
    private static final MethodHandle POLL;
    private static final MethodHandle PARK;
    private static final MethodHandle EPOLL_CREATE;
    private static final MethodHandle EPOLL_CONTROL;
    private static final MethodHandle EPOLL_WAIT;
    private static final MethodHandle PARK_ON_EPOLL;
    private static final MethodHandle CLOSE_EPOLL;

    static {
        try {
            Class<?> channel = Class.forName("sun.nio.ch.SocketChannelImpl");
            INSIDE = MethodHandles.privateLookupIn(channel, MethodHandles.lookup());
            NUMBER = MethodHandles.privateLookupIn(FileDescriptor.class, MethodHandles.lookup())
                    .findGetter(FileDescriptor.class, "fd", int.class);
            Object sockets = dispatcherOf(channel);
            READ = MethodHandles.insertArguments(find(Call.READ), 3, sockets);
            READ_MANY = MethodHandles.insertArguments(find(Call.READ_MANY), 4, sockets);
            READ_RAW = find(Call.READ_RAW).bindTo(sockets);
            WRITE = MethodHandles.insertArguments(find(Call.WRITE), 3, sockets);
            WRITE_MANY = MethodHandles.insertArguments(find(Call.WRITE_MANY), 4, sockets);
            WRITE_RAW = find(Call.WRITE_RAW).bindTo(sockets);
            CLOSE = find(Call.CLOSE).bindTo(sockets);
            TRANSFER = find(Call.TRANSFER).bindTo(dispatcherOf(Class.forName("sun.nio.ch.FileChannelImpl")));
            DESCRIPTOR = onAnyChannel(find(Call.DESCRIPTOR));
            PARK = onAnyChannel(find(Call.PARK_TIMED));
            AVAILABLE = find(Call.AVAILABLE);
            SEND_URGENT = find(Call.SEND_URGENT);
            SHUTDOWN = find(Call.SHUTDOWN);
            POLL = find(Call.POLL);
            EPOLL_CREATE = find(Call.EPOLL_CREATE);
            EPOLL_CONTROL = find(Call.EPOLL_CONTROL);
            EPOLL_WAIT = find(Call.EPOLL_WAIT);
            PARK_ON_EPOLL = find(Call.PARK_ON_EPOLL);
            CLOSE_EPOLL = find(Call.CLOSE_EPOLL);

        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK's channels are not those that the agent knows", e);
        }
    }

    private Jdk() {}

    /// Does what `--enable-native-access` would, for a module that the flag cannot name.
    public static void enableNativeAccess(Module module) throws ReflectiveOperationException {
        Class.forName("jdk.internal.access.JavaLangAccess")
                .getMethod("addEnableNativeAccess", Module.class)
                .invoke(languageAccess(), module);
    }

    /// The application's hooks may still use their connections, so an ordinary hook would come too soon.
    public static void runAfterShutdownHooks(Runnable task) throws ReflectiveOperationException {
        Class.forName("jdk.internal.access.JavaLangAccess")
                .getMethod("registerShutdownHook", int.class, boolean.class, Runnable.class)
                .invoke(languageAccess(), SHUTDOWN_SLOT, false, task);
    }

    public static int number(FileDescriptor fd) {
        try {
            return (int) NUMBER.invokeExact(fd);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static FileDescriptor descriptorOf(SelectableChannel channel) {
        try {
            return (FileDescriptor) DESCRIPTOR.invokeExact(channel);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static int read(FileDescriptor fd, ByteBuffer target) throws IOException {
        try {
            return (int) READ.invokeExact(fd, target, -1L);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static long read(FileDescriptor fd, ByteBuffer[] targets, int offset, int length) throws IOException {
        try {
            return (long) READ_MANY.invokeExact(fd, targets, offset, length);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int read(FileDescriptor fd, long address, int length) throws IOException {
        try {
            return (int) READ_RAW.invokeExact(fd, address, length);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int write(FileDescriptor fd, ByteBuffer source) throws IOException {
        try {
            return (int) WRITE.invokeExact(fd, source, -1L);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static long write(FileDescriptor fd, ByteBuffer[] sources, int offset, int length) throws IOException {
        try {
            return (long) WRITE_MANY.invokeExact(fd, sources, offset, length);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int write(FileDescriptor fd, long address, int length) throws IOException {
        try {
            return (int) WRITE_RAW.invokeExact(fd, address, length);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static long transferTo(FileDescriptor file, long position, long count, FileDescriptor target, boolean append)
            throws IOException {
        try {
            return (long) TRANSFER.invokeExact(file, position, count, target, append);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int available(FileDescriptor fd) throws IOException {
        try {
            return (int) AVAILABLE.invokeExact(fd);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int sendUrgent(FileDescriptor fd, byte data) throws IOException {
        try {
            return (int) SEND_URGENT.invokeExact(fd, data);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static void shutdown(FileDescriptor fd, int how) throws IOException {
        try {
            SHUTDOWN.invokeExact(fd, how);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static void close(FileDescriptor fd) throws IOException {
        try {
            CLOSE.invokeExact(fd);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int poll(FileDescriptor fd, int events, long millis) throws IOException {
        try {
            return (int) POLL.invokeExact(fd, events, millis);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static void park(SelectableChannel channel, int event, long nanos) throws IOException {
        try {
            PARK.invokeExact(channel, event, nanos);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int epollCreate() throws IOException {
        try {
            return (int) EPOLL_CREATE.invokeExact();
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static int epollControl(int epoll, int operation, int fd, int events) {
        try {
            return (int) EPOLL_CONTROL.invokeExact(epoll, operation, fd, events);
        } catch (Throwable t) {
            throw Downcalls.rethrow(t);
        }
    }

    public static int epollWait(int epoll, long events, int most, int millis) throws IOException {
        try {
            return (int) EPOLL_WAIT.invokeExact(epoll, events, most, millis);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static void parkOnEpoll(int epoll, long nanos) throws IOException {
        try {
            PARK_ON_EPOLL.invokeExact(epoll, nanos);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    public static void closeEpoll(int epoll) throws IOException {
        try {
            CLOSE_EPOLL.invokeExact(epoll);
        } catch (Throwable t) {
            throw rethrow(t);
        }
    }

    private static MethodHandle find(Call call) throws ReflectiveOperationException {
        Class<?> owner = Class.forName(call.owner.replace('/', '.'), false, null);
        Lookup lookup = MethodHandles.privateLookupIn(owner, MethodHandles.lookup());
        MethodType type = MethodType.fromMethodDescriptorString(call.descriptor, null);
        return call.isStatic
                ? lookup.findStatic(owner, call.method, type)
                : lookup.findVirtual(owner, call.method, type);
    }

    private static MethodHandle onAnyChannel(MethodHandle method) {
        return method.asType(method.type().changeParameterType(0, SelectableChannel.class));
    }

    private static Object dispatcherOf(Class<?> channel) throws ReflectiveOperationException {
        var field = channel.getDeclaredField("nd");
        field.setAccessible(true);
        return field.get(null);
    }

    private static Object languageAccess() throws ReflectiveOperationException {
        return Class.forName("jdk.internal.access.SharedSecrets")
                .getMethod("getJavaLangAccess")
                .invoke(null);
    }

    private static RuntimeException rethrow(Throwable thrown) throws IOException {
        if (thrown instanceof IOException failure) {
            throw failure;
        }
        return Downcalls.rethrow(thrown);
    }
}
