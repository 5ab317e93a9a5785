package dev.verbena.core.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.spi.Decoder;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Device;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Encoder;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Port;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/// A transport for one JVM that, like a DMA engine, carries memory traffic and no messages.
final class CopyEngine implements TransportProvider, Transport, Driver {
    /// How a port behaves while a path is being proved.
    enum Path {
        WORKS,
        BREAKS,
        SILENT
    }

    private record Alias(MemorySegment memory, Runnable whenReleased) implements MemoryLink.RemoteKey {
        @Override
        public void release() {
            whenReleased.run();
        }
    }

    /// A device with one port.
    final class Engine implements Device {
        final String name;
        Path path;
        long speed;
        int distance;
        boolean hasSocket;
        boolean up = true;
        int atomics;

        /// While it is false, the pieces that it was given stay on their way.
        boolean moving = true;

        Engine(String name, Path path) {
            this.name = name;
            this.path = path;
        }

        @Override
        public String name() {
            return name;
        }

        @Override
        public Revocation revocation() {
            return revocation;
        }

        @Override
        public Registration register(Memory memory) {
            throw new AssertionError();
        }

        @Override
        public Export export(Memory memory, long offset, long length, Access access) {
            exports.add(memory.segment().asSlice(offset, length));
            byte[] descriptor =
                    new Encoder().text(name).int32(exports.size() - 1).toBytes();
            return new Export() {
                @Override
                public byte[] descriptor() {
                    return descriptor;
                }

                @Override
                public void close() {}
            };
        }
    }

    final List<EngineLink> links = new ArrayList<>();
    final AtomicInteger aliases = new AtomicInteger();
    final List<Engine> engines = new ArrayList<>();
    Device.Revocation revocation = Device.Revocation.IMMEDIATE;
    boolean endsWithDestroy = true;
    private final String name;
    private final List<EngineLink> everOpened = new ArrayList<>();
    private final List<MemorySegment> exports = new ArrayList<>();

    CopyEngine(String name, Path... paths) {
        this.name = name;
        Stream.of(paths).forEach(path -> engines.add(new Engine("engine" + engines.size(), path)));
    }

    @Override
    public String pattern() {
        return name;
    }

    @Override
    public boolean owns(String asked) {
        return asked.equals(name);
    }

    @Override
    public int rank() {
        return 0;
    }

    @Override
    public List<String> automatic() {
        return List.of();
    }

    @Override
    public List<DefaultTransportStatus> survey() {
        return List.of();
    }

    @Override
    public Transport open(String asked, Settings settings) {
        return this;
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.of(Lane.Role.MEMORY);
    }

    @Override
    public List<Port> ports(InetAddress socket) {
        return engines.stream()
                .filter(engine -> engine.up)
                .map(engine ->
                        new Port(engine.name, 1, engine.speed, engine.distance, engine.hasSocket, true, new byte[0]))
                .toList();
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return this;
    }

    /// Moves one piece on each link, even one that only its sender has destroyed.
    @Override
    public int poll() {
        int count = 0;
        for (EngineLink link : List.copyOf(everOpened)) {
            if (!link.onTheirWay.isEmpty() && link.engine.moving && links.contains(link.peer)) {
                link.onTheirWay.remove().run();
                count++;
            }
        }
        return count;
    }

    @Override
    public Rest arm() {
        return Rest.NAP;
    }

    @Override
    public void close() {}

    @Override
    public Link newLink(LinkOwner owner, Port port) {
        Engine engine = engines.stream()
                .filter(each -> each.name.equals(port.device()))
                .findFirst()
                .orElseThrow();
        everOpened.add(new EngineLink(owner, engine));
        links.add(everOpened.getLast());
        return links.getLast();
    }

    final class EngineLink implements MemoryLink {
        final LinkOwner owner;
        final Engine engine;
        private final Queue<Runnable> onTheirWay = new ArrayDeque<>();
        private EngineLink peer;

        EngineLink(LinkOwner owner, Engine engine) {
            this.owner = owner;
            this.engine = engine;
        }

        void fail() {
            owner.failed(this, new TransportException(TransportException.Kind.DEVICE, "the port went down"));
        }

        @Override
        public byte[] address() {
            return new Encoder().int32(everOpened.indexOf(this)).toBytes();
        }

        @Override
        public void start(byte[] peerAddress) {
            peer = everOpened.get(new Decoder(peerAddress).int32());
            if (engine.path == Path.BREAKS && !owner.isInitiator()) {
                owner.failed(this, new TransportException(TransportException.Kind.DEVICE, "another adapter"));
            } else if (engine.path == Path.WORKS && peer.engine.path == Path.WORKS) {
                owner.proved(this);
            }
        }

        @Override
        public Device device() {
            return engine;
        }

        @Override
        public boolean hasAtomics() {
            return true;
        }

        @Override
        public boolean needsPeerProgress() {
            return false;
        }

        @Override
        public boolean endsWithDestroy() {
            return endsWithDestroy;
        }

        @Override
        public long maxPieceSize() {
            return 1000;
        }

        @Override
        public RemoteKey importKey(byte[] descriptor) {
            Decoder in = new Decoder(descriptor);
            assertThat(in.text()).isEqualTo(peer.engine.name);
            aliases.incrementAndGet();
            return new Alias(exports.get(in.int32()), aliases::decrementAndGet);
        }

        @Override
        public boolean post(Transfer transfer, long offset, long length) {
            assertThat(length).isBetween(1L, maxPieceSize());
            assertThat(links).contains(this);
            MemorySegment remote =
                    ((Alias) transfer.remote()).memory().asSlice(transfer.remoteOffset() + offset, length);
            Transfer.Kind kind = transfer.kind();
            MemorySegment local = kind.isAtomic()
                    ? null
                    : transfer.local().segment().asSlice(transfer.localOffset() + offset, length);
            MemorySegment sent = kind == Transfer.Kind.WRITE ? MemorySegment.ofArray(local.toArray(JAVA_BYTE)) : null;
            int id = transfer.id();
            return onTheirWay.size() < 8
                    && onTheirWay.add(() -> {
                        if (kind.isAtomic()) {
                            peer.engine.atomics++;
                        } else if (sent != null) {
                            remote.copyFrom(sent);
                        }
                        if (links.contains(this)) {
                            if (kind == Transfer.Kind.READ) {
                                local.copyFrom(remote);
                            }
                            owner.pieceDone(id, 0, null);
                            owner.roomMayExist();
                        }
                    });
        }

        @Override
        public void flush() {}

        @Override
        public void destroy() {
            assertThat(links.remove(this)).isTrue();
        }
    }
}
