package dev.verbena.core.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Access;
import dev.verbena.Lane;
import dev.verbena.TransportException;
import dev.verbena.spi.DefaultTransportStatus;
import dev.verbena.spi.Device;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Memory;
import dev.verbena.spi.MemoryLink;
import dev.verbena.spi.Settings;
import dev.verbena.spi.Transfer;
import dev.verbena.spi.Transport;
import dev.verbena.spi.TransportProvider;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/// A transport for one JVM that, like a DMA engine, carries memory traffic and no messages.
final class CopyEngine implements TransportProvider, Transport, Driver, Device {
    /// How its links behave while a path is being proved.
    enum Path {
        WORKS,
        BREAKS,
        SILENT,
        BREAKS_ON_THE_FIRST_PORT
    }

    private record Alias(MemorySegment memory, Runnable whenReleased) implements MemoryLink.RemoteKey {
        @Override
        public void release() {
            whenReleased.run();
        }
    }

    final AtomicInteger links = new AtomicInteger();
    final AtomicInteger aliases = new AtomicInteger();
    private final Path path;
    private final List<MemorySegment> exports = new ArrayList<>();
    private final Queue<Runnable> work = new ArrayDeque<>();

    CopyEngine(Path path) {
        this.path = path;
    }

    @Override
    public String pattern() {
        return "dma";
    }

    @Override
    public boolean owns(String name) {
        return name.equals(pattern());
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
    public Transport open(String name, Settings settings) {
        return this;
    }

    @Override
    public Set<Lane.Role> roles() {
        return EnumSet.of(Lane.Role.MEMORY);
    }

    @Override
    public Driver newDriver(DriverHost host) {
        return this;
    }

    @Override
    public int poll() {
        int count = work.size();
        IntStream.range(0, count).forEach(_ -> work.remove().run());
        return count;
    }

    @Override
    public Rest arm() {
        return Rest.NAP;
    }

    @Override
    public void close() {}

    @Override
    public String name() {
        return "engine0";
    }

    @Override
    public Revocation revocation() {
        return Revocation.IMMEDIATE;
    }

    @Override
    public Registration register(Memory memory) {
        throw new AssertionError();
    }

    @Override
    public Export export(Memory memory, long offset, long length, Access access) {
        exports.add(memory.segment().asSlice(offset, length));
        byte[] descriptor = {(byte) (exports.size() - 1)};
        return new Export() {
            @Override
            public byte[] descriptor() {
                return descriptor;
            }

            @Override
            public void close() {}
        };
    }

    @Override
    public Link newLink(LinkOwner owner) {
        links.incrementAndGet();
        return new EngineLink(owner);
    }

    private final class EngineLink implements MemoryLink {
        private final LinkOwner owner;
        private final int port;

        EngineLink(LinkOwner owner) {
            this.owner = owner;
            port = owner.earlierAttempts();
        }

        @Override
        public byte[] address() {
            return new byte[] {(byte) port};
        }

        @Override
        public boolean hasAlternative() {
            return path == Path.BREAKS_ON_THE_FIRST_PORT && port == 0;
        }

        @Override
        public void start(byte[] peerAddress) {
            if (path == Path.WORKS || owner.isInitiator() || peerAddress[0] > 0) {
                owner.proved(this);
            } else if (path != Path.SILENT) {
                owner.failed(this, new TransportException(TransportException.Kind.DEVICE, "another adapter"));
            }
        }

        @Override
        public Device device() {
            return CopyEngine.this;
        }

        @Override
        public boolean hasAtomics() {
            return false;
        }

        @Override
        public boolean needsPeerProgress() {
            return false;
        }

        @Override
        public long maxPieceSize() {
            return 1000;
        }

        @Override
        public RemoteKey importKey(byte[] descriptor) {
            aliases.incrementAndGet();
            return new Alias(exports.get(descriptor[0]), aliases::decrementAndGet);
        }

        @Override
        public boolean post(Transfer transfer, long offset, long length) {
            assertThat(length).isBetween(1L, maxPieceSize());
            MemorySegment local = transfer.local().segment().asSlice(transfer.localOffset() + offset, length);
            MemorySegment remote =
                    ((Alias) transfer.remote()).memory().asSlice(transfer.remoteOffset() + offset, length);
            int id = transfer.id();
            return work.add(() -> {
                remote.copyFrom(local);
                owner.pieceDone(id, 0, null);
            });
        }

        @Override
        public void flush() {}

        @Override
        public void destroy() {
            links.decrementAndGet();
        }
    }
}
