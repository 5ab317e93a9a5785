package dev.verbena.core.shm;

import dev.verbena.core.memory.Secrets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// The sockets on which a worker's outgoing links get the descriptors of servers in other containers.
///
/// A server sends before it answers in the handshake, so nothing here is ever waited for.
final class DescriptorListener {
    /// A real server is silent only between two system calls.
    private static final int MOST_SILENT = 64;

    final long id = Secrets.next() | 1;
    private final Set<ByteBuffer> expected = new HashSet<>();
    private final Map<ByteBuffer, UnixSocket> arrived = new HashMap<>();
    private final Queue<UnixSocket> silent = new ArrayDeque<>();
    private @Nullable UnixSocket inNetwork;
    private @Nullable UnixSocket inFolder;
    private @Nullable SocketFolder folder;

    static String nameOf(long id) {
        return "verbena-" + HexFormat.of().toHexDigits(id);
    }

    /// Gets ready for a server that will send this token, and returns why one might not get through, or nothing.
    String expect(byte[] token) {
        expected.add(ByteBuffer.wrap(token));
        String trouble = "";
        try {
            if (inNetwork == null) {
                inNetwork = UnixSocket.listen("\0" + nameOf(id));
            }
            // Strangers may have filled the backlog since the last link.
            acceptAll();
        } catch (IOException e) {
            trouble = "its socket fails (" + e.getMessage() + ")";
        }
        try {
            listenInFolder();
            return trouble;
        } catch (IOException e) {
            return (trouble.isEmpty() ? "" : trouble + ", and ") + e.getMessage();
        }
    }

    /// Returns the connection that brought a token, with its message unread. The caller closes it.
    UnixSocket take(byte[] token) throws IOException {
        ByteBuffer key = ByteBuffer.wrap(token);
        if (!arrived.containsKey(key)) {
            acceptAll();
        }
        UnixSocket socket = arrived.remove(key);
        if (socket == null) {
            throw new IOException("no descriptors came from it, or it may run as another user");
        }
        return socket;
    }

    void forget(byte[] token) {
        ByteBuffer key = ByteBuffer.wrap(token);
        expected.remove(key);
        UnixSocket socket = arrived.remove(key);
        if (socket != null) {
            socket.close();
        }
    }

    void close() {
        silent.forEach(UnixSocket::close);
        if (inNetwork != null) {
            inNetwork.close();
        }
        leaveFolder();
    }

    /// Listens anew if the socket's file has gone, as it does when the folder is cleaned.
    private void listenInFolder() throws IOException {
        if (inFolder == null || folder == null || !folder.has(nameOf(id))) {
            leaveFolder();
            folder = new SocketFolder();
            inFolder = folder.listen(nameOf(id));
        }
    }

    private void leaveFolder() {
        if (inFolder != null) {
            inFolder.close();
            inFolder = null;
        }
        if (folder != null) {
            folder.remove(nameOf(id));
            folder.close();
            folder = null;
        }
    }

    private void acceptAll() throws IOException {
        for (int left = silent.size(); left > 0; left--) {
            sort(silent.remove());
        }
        acceptFrom(inFolder);
        acceptFrom(inNetwork);
    }

    /// Takes no more than one backlog, so that a flood cannot keep the worker here.
    private void acceptFrom(@Nullable UnixSocket listening) throws IOException {
        for (int i = 0; listening != null && i <= UnixSocket.BACKLOG; i++) {
            UnixSocket socket = listening.accept();
            if (socket == null) {
                return;
            }
            try {
                socket.requireSameUser();
                sort(socket);
            } catch (IOException stranger) {
                socket.close();
            }
        }
    }

    /// Only peeks, so a stranger's descriptors never enter this process.
    private void sort(UnixSocket socket) {
        byte[] token = socket.peek();
        if (token == null) {
            silent.add(socket);
            if (silent.size() > MOST_SILENT) {
                silent.remove().close();
            }
        } else if (expected.remove(ByteBuffer.wrap(token))) {
            arrived.put(ByteBuffer.wrap(token), socket);
        } else {
            socket.close();
        }
    }
}
