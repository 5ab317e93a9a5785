package dev.verbena.nio.jdk;

/// A method in `sun.nio.ch`, as its callers' byte code names it.
public enum Call {
    READ("static IOUtil.read", "(FD BUFFER J DISPATCHER)I"),
    READ_MANY("static IOUtil.read", "(FD [BUFFER I I DISPATCHER)J"),
    READ_RAW("NativeDispatcher.read", "(FD J I)I"),
    WRITE("static IOUtil.write", "(FD BUFFER J DISPATCHER)I"),
    WRITE_MANY("static IOUtil.write", "(FD [BUFFER I I DISPATCHER)J"),
    WRITE_RAW("NativeDispatcher.write", "(FD J I)I"),
    TRANSFER("FileDispatcher.transferTo", "(FD J J FD Z)J"),
    AVAILABLE("static Net.available", "(FD)I"),
    SEND_URGENT("static Net.sendOOB", "(FD B)I"),
    SHUTDOWN("static Net.shutdown", "(FD I)V"),
    CLOSE("NativeDispatcher.close", "(FD)V"),
    POLL("static Net.poll", "(FD I J)I"),
    PARK("SocketChannelImpl.park", "(I)V"),
    PARK_TIMED("SocketChannelImpl.park", "(I J)V"),
    DESCRIPTOR("SelChImpl.getFD", "()FD"),
    EPOLL_CREATE("static EPoll.create", "()I"),
    EPOLL_CONTROL("static EPoll.ctl", "(I I I I)I"),
    EPOLL_WAIT("static EPoll.wait", "(I J I I)I"),
    PARK_ON_EPOLL("static Poller.pollSelector", "(I J)V"),
    CLOSE_EPOLL("static FileDispatcherImpl.closeIntFD", "(I)V");

    public static final String PACKAGE = "sun/nio/ch/";

    public final String owner;
    public final String method;
    public final String descriptor;
    final boolean isStatic;

    Call(String name, String signature) {
        isStatic = name.startsWith("static ");
        owner = PACKAGE + name.substring(name.indexOf(' ') + 1, name.indexOf('.'));
        method = name.substring(name.indexOf('.') + 1);
        descriptor = signature
                .replace("FD", "Ljava/io/FileDescriptor;")
                .replace("BUFFER", "Ljava/nio/ByteBuffer;")
                .replace("DISPATCHER", "Lsun/nio/ch/NativeDispatcher;")
                .replace(" ", "");
    }

    /// Returns the descriptor of a static method that takes and leaves the same on the stack.
    public String asStatic() {
        return isStatic ? descriptor : "(L" + owner + ";" + descriptor.substring(1);
    }
}
