package dev.verbena.bench.peers;

import dev.verbena.bench.harness.Mode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.openucx.jucx.UcxCallback;
import org.openucx.jucx.UcxUtils;
import org.openucx.jucx.ucp.UcpContext;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;
import org.openucx.jucx.ucp.UcpParams;
import org.openucx.jucx.ucp.UcpRequest;
import org.openucx.jucx.ucp.UcpWorker;
import org.openucx.jucx.ucp.UcpWorkerParams;

/// JUCX's tagged messages, by raw address on a worker with no locks.
final class JucxPeer extends MessagePeer {
    private static final int WINDOW = 32;

    private final UcpWorker worker =
            new UcpContext(new UcpParams().requestTagFeature()).newWorker(new UcpWorkerParams());
    private final UcpEndpoint endpoint;
    private final ByteBuffer memory;
    private final long address;
    private final int size;
    private int sending;
    private final UcxCallback sent = new UcxCallback() {
        @Override
        public void onSuccess(UcpRequest request) {
            sending--;
        }
    };

    JucxPeer(boolean client, Mode mode, int size) throws IOException {
        super(client, mode);
        this.size = size;
        memory = ByteBuffer.allocateDirect(2 * size);
        address = UcxUtils.getAddress(memory);
        ByteBuffer own = worker.getAddress();
        byte[] bytes = new byte[own.remaining()];
        own.get(bytes);
        tell(HexFormat.of().formatHex(bytes));
        byte[] other = HexFormat.of().parseHex(IN.readLine());
        endpoint = worker.newEndpoint(new UcpEndpointParams()
                .setUcpAddress(
                        ByteBuffer.allocateDirect(other.length).put(other).flip()));
    }

    @Override
    void send() throws IOException {
        while (sending == WINDOW) {
            progress();
        }
        sending++;
        endpoint.sendTaggedNonBlocking(address, size, 0, sent);
    }

    @Override
    void receive(long count) throws IOException {
        for (long i = 0; i < count; i++) {
            UcpRequest request = worker.recvTaggedNonBlocking(address + size, size, 0, 0, null);
            while (!request.isCompleted()) {
                progress();
            }
        }
    }

    @Override
    void drain() throws IOException {
        while (sending > 0) {
            progress();
        }
    }

    private void progress() throws IOException {
        try {
            worker.progress();
        } catch (Exception e) {
            throw new IOException(e);
        }
    }
}
