package dev.verbena.examples.gpu;

import dev.verbena.cuda.Cuda;
import dev.verbena.cuda.CudaDevice;
import dev.verbena.cuda.CudaMemory;
import dev.verbena.cuda.CudaStream;
import dev.verbena.mlx5.GpuMemory;
import dev.verbena.mlx5.Mlx5;
import dev.verbena.mlx5.Mlx5Device;
import dev.verbena.mlx5.StreamQueuePair;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.Gid;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes;
import dev.verbena.verbs.VerbsDevice;
import dev.verbena.verbs.WorkCompletion;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;

/// Pipes tensors from one process's GPU to another's. Each loop only queues work: the streams make, send, await and
/// use the tensors by themselves. A fill and a copy stand where your kernels would.
///
/// ```sh
/// TensorPipe receive DEVICE GID-INDEX HOST 0      # prints its port
/// TensorPipe send DEVICE GID-INDEX HOST PORT
/// ```
public final class TensorPipe {
    private static final int TENSORS = 500;
    private static final int TENSOR_SIZE = 256 << 10;
    private static final int PORT = 1;

    private final CudaDevice gpu;
    private final CudaStream stream;
    private final StreamQueuePair pair;

    /// Room for two tensors, so that one can travel while a kernel works on the other.
    private final CudaMemory buffers;

    private final MemoryRegion region;

    private TensorPipe(CudaDevice gpu, VerbsDevice device) {
        this.gpu = gpu;
        stream = gpu.newStream();
        ProtectionDomain domain = device.openProtectionDomain();
        // These queues hold the whole run. An endless loop would poll as it goes, to free their places.
        pair = Mlx5Device.of(device)
                .queuePairOn(stream, domain)
                .size(TENSORS, 1)
                .completionsOnGpu()
                .open();
        buffers = gpu.allocate(2L * TENSOR_SIZE);
        region = GpuMemory.of(buffers).register(domain, MemoryAccess.LOCAL_WRITE);
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 5 || !args[0].matches("send|receive")) {
            System.err.println("usage: TensorPipe send|receive DEVICE GID-INDEX HOST PORT");
            System.exit(2);
        }
        boolean sending = args[0].equals("send");
        try (CudaDevice gpu = Cuda.open(0);
                VerbsDevice device = Mlx5.open(args[1]);
                Socket socket = meet(sending, InetAddress.getAllByName(args[3])[0], Integer.parseInt(args[4]))) {
            TensorPipe pipe = new TensorPipe(gpu, device);
            pipe.connect(device, Integer.parseInt(args[2]), socket);
            if (sending) {
                pipe.send();
            } else {
                pipe.receive();
            }
            // The last acknowledgement may still be on its way to the peer.
            awaitPeer(socket);
        }
    }

    private void send() {
        for (int i = 0; i < TENSORS; i++) {
            stream.fill(buffers, placeOf(i), TENSOR_SIZE, valueOf(i));
            pair.queuePair()
                    .sends()
                    .send(i)
                    .buffer(region, placeOf(i), TENSOR_SIZE)
                    .post();
            // The next fill overwrites the tensor before this one, so that must have left.
            pair.ringSends().awaitSends(i == 0 ? 0 : 1).submit();
        }
        pair.awaitSends(1).submit();
        finish();
        System.out.println("sent " + TENSORS + " tensors");
    }

    private void receive() {
        CudaMemory results = gpu.allocate(TENSORS);
        offer(0);
        for (int i = 0; i < TENSORS; i++) {
            if (i + 1 < TENSORS) {
                offer(i + 1);
            }
            pair.ringReceives().awaitReceives(1).submit();
            stream.copy(buffers, placeOf(i) + TENSOR_SIZE - 1, results, i, 1);
        }
        finish();
        byte[] seen = new byte[TENSORS];
        results.read(0, MemorySegment.ofArray(seen));
        for (int i = 0; i < TENSORS; i++) {
            if (seen[i] != valueOf(i)) {
                throw new IllegalStateException("tensor " + i + " holds " + seen[i] + ", not " + valueOf(i));
            }
        }
        System.out.println("received " + TENSORS + " tensors");
    }

    private void offer(int tensor) {
        pair.queuePair()
                .receives()
                .receive(tensor)
                .buffer(region, placeOf(tensor), TENSOR_SIZE)
                .post();
    }

    /// A failure lets the stream past its waits, so only the completions say whether the results are good.
    private void finish() {
        stream.synchronize();
        for (int completed = 0; completed < TENSORS; ) {
            completed += pair.poll(WorkCompletion::requireSuccess);
        }
    }

    private static long placeOf(int tensor) {
        return (long) (tensor % 2) * TENSOR_SIZE;
    }

    private static byte valueOf(int tensor) {
        return (byte) (1 + tensor % 251);
    }

    private static Socket meet(boolean sending, InetAddress host, int port) throws IOException {
        if (sending) {
            return new Socket(host, port);
        }
        try (ServerSocket listener = new ServerSocket(port, 1, host)) {
            System.out.println("listening on port " + listener.getLocalPort());
            return listener.accept();
        }
    }

    private void connect(VerbsDevice device, int gidIndex, Socket socket) throws IOException {
        QueuePair own = pair.queuePair();
        DataOutputStream out = new DataOutputStream(socket.getOutputStream());
        out.write(device.gid(PORT, gidIndex).orElseThrow().gid().toBytes());
        out.writeInt(device.port(PORT).lid());
        out.writeInt(own.number());
        DataInputStream in = new DataInputStream(socket.getInputStream());
        AddressPath path =
                AddressPath.toGid(PORT, gidIndex, Gid.of(in.readNBytes(16))).withLid(in.readInt());

        own.modify(
                QueuePairAttributes.to(State.INIT).port(PORT).partitionIndex(0).access());
        own.modify(QueuePairAttributes.to(State.READY_TO_RECEIVE)
                .path(path)
                .mtu(1024)
                .peerNumber(in.readInt())
                .receiveSequence(0)
                .incomingReads(0)
                .notReadyTimer(1));
        // With 7, a send is retried for as long as the receiver's stream has no buffer to offer.
        own.modify(QueuePairAttributes.to(State.READY_TO_SEND)
                .sendSequence(0)
                .outgoingReads(0)
                .ackTimeout(14)
                .retries(7)
                .notReadyRetries(7));
        awaitPeer(socket);
    }

    private static void awaitPeer(Socket socket) throws IOException {
        socket.getOutputStream().write(0);
        if (socket.getInputStream().read() < 0) {
            throw new IOException("the peer has gone");
        }
    }
}
