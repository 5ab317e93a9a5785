package dev.verbena.verbs;

import dev.verbena.verbs.internal.Calls;
import dev.verbena.verbs.internal.Confined;
import dev.verbena.verbs.internal.Internals;
import dev.verbena.verbs.internal.ListPoster;
import dev.verbena.verbs.internal.QueueProvider;
import dev.verbena.verbs.internal.RawCompletionQueue;
import dev.verbena.verbs.internal.RawQueuePair;
import dev.verbena.verbs.internal.RawSharedQueue;
import dev.verbena.verbs.internal.RequestList;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/// Lets Verbena's vendor modules reach what this package does not export.
final class PackageAccess extends Internals {
    static void install() {
        install(new PackageAccess());
    }

    @Override
    public <T> T withDevice(String name, LongFunction<T> use) {
        return Verbs.withDevice(name, use);
    }

    @Override
    public VerbsDevice adopt(long context, Function<VerbsDevice, QueueProvider> provider) {
        VerbsDevice device = Verbs.adopt(context);
        try {
            device.provider = provider.apply(device);
            return device;
        } catch (RuntimeException e) {
            device.close();
            throw e;
        }
    }

    @Override
    public QueueProvider providerOf(VerbsDevice device) {
        return device.provider;
    }

    @Override
    public <T> T vendorOf(VerbsDevice device, Class<T> type, Supplier<T> maker) {
        return device.lifetime.holding(() -> type.cast(device.vendors.computeIfAbsent(type, _ -> maker.get())));
    }

    @Override
    public void expectRingAllocator(VerbsDevice device) {
        if (device.shared) {
            throw new UnsupportedOperationException(
                    device + " is the connection manager's, and the whole process shares it; open it with Verbs.open");
        }
        device.hasRingAllocator = true;
    }

    @Override
    public Handle handleOf(AutoCloseable object) {
        return switch (object) {
            case VerbsDevice device -> new Handle(device.context, device.lifetime);
            case ProtectionDomain domain -> new Handle(domain.domain, domain.lifetime);
            case MemoryRegion region -> new Handle(region.handle, region.lifetime);
            case AddressHandle address -> new Handle(address.handle, address.lifetime);
            case CompletionQueue queue -> new Handle(queue.raw.handle(), queue.confined.lifetime);
            case SharedReceiveQueue queue -> new Handle(queue.raw.handle(), queue.confined.lifetime);
            case QueuePair pair -> new Handle(pair.raw.handle(), pair.confined.lifetime);
            default -> throw new IllegalArgumentException(object + " is not an object of a device");
        };
    }

    @Override
    public VerbsDevice deviceOf(Object object) {
        return switch (object) {
            case VerbsDevice device -> device;
            case MemoryRegion region -> region.domain.device;
            case AddressHandle address -> address.domain.device;
            case ProtectionDomain domain -> domain.device;
            case CompletionQueue queue -> queue.device;
            case CompletionQueue.Builder builder -> builder.device;
            case SharedReceiveQueue queue -> queue.domain.device;
            case QueuePair pair -> pair.domain.device;
            case QueuePair.Builder builder -> builder.domain.device;
            default -> throw new IllegalArgumentException(object + " is not an object of a device");
        };
    }

    @Override
    public int codeOf(QueuePair.Type type) {
        return type.code;
    }

    @Override
    public RawCompletionQueue rawOf(CompletionQueue queue) {
        return queue.raw;
    }

    @Override
    public RawQueuePair rawOf(QueuePair pair) {
        return pair.raw;
    }

    @Override
    public Confined postingOf(QueuePair pair, ProtectionDomain domain) {
        Calls.requireSame(domain, pair.domain, "the queue pair is in another protection domain");
        return pair.confined;
    }

    @Override
    public ReceiveBatch receiveBatch(ProtectionDomain domain, Confined queue, ListPoster poster, int buffers) {
        return new ReceiveBatch(domain, queue, RequestList.ofReceives(queue.blocks, poster, buffers), buffers);
    }

    @Override
    public int maskOf(MemoryAccess... access) {
        return MemoryAccess.maskOf(access);
    }

    @Override
    public CompletionQueue open(
            CompletionQueue.Builder builder, Function<RawCompletionQueue.Options, RawCompletionQueue> maker) {
        return builder.open(maker);
    }

    @Override
    public QueuePair open(QueuePair.Builder builder, Function<RawQueuePair.Options, RawQueuePair> maker) {
        return builder.open(maker);
    }

    @Override
    public SharedReceiveQueue open(ProtectionDomain domain, int size, int buffers, Supplier<RawSharedQueue> maker) {
        return domain.openSharedReceiveQueue(size, buffers, maker);
    }

    @Override
    public MemoryRegion registerPeerMemory(ProtectionDomain domain, long address, long size, MemoryAccess... access) {
        return domain.register(address, size, address, null, () -> {}, access);
    }

    @Override
    public long locate(MemoryRegion region, ProtectionDomain user, long offset, long length, boolean written) {
        return region.locate(user, offset, length, written);
    }

    @Override
    public AddressPath pathAt(long struct) {
        return new AddressPath(struct);
    }

    @Override
    public int localKeyOf(MemoryRegion region) {
        return region.localKey;
    }

    @Override
    public String explain(int status) {
        return WorkCompletion.explain(status);
    }
}
