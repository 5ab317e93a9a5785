package dev.verbena.verbs.internal;

import static java.util.Objects.requireNonNull;

import dev.verbena.ffi.Lifetime;
import dev.verbena.verbs.AddressPath;
import dev.verbena.verbs.CompletionQueue;
import dev.verbena.verbs.MemoryAccess;
import dev.verbena.verbs.MemoryRegion;
import dev.verbena.verbs.ProtectionDomain;
import dev.verbena.verbs.QueuePair;
import dev.verbena.verbs.ReceiveBatch;
import dev.verbena.verbs.SharedReceiveQueue;
import dev.verbena.verbs.Verbs;
import dev.verbena.verbs.VerbsDevice;
import java.lang.invoke.MethodHandles;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/// What a vendor's module needs from inside the API's objects.
public abstract class Internals {
    /// A native object. Use its address only while holding its lifetime.
    public record Handle(long address, Lifetime lifetime) {}

    private static volatile @Nullable Internals installed;

    /// Installs this as the one instance. The API's package does so as [Verbs] is initialized.
    protected static void install(Internals instance) {
        installed = instance;
    }

    public static Internals get() {
        if (installed == null) {
            try {
                MethodHandles.lookup().ensureInitialized(Verbs.class);
            } catch (IllegalAccessException e) {
                throw new LinkageError("Verbs cannot be reached", e);
            }
        }
        return requireNonNull(installed);
    }

    /// Runs a call on the `ibv_device` with a name.
    public abstract <T> T withDevice(String name, LongFunction<T> use);

    /// Takes over an `ibv_context`, which is closed if its provider cannot be made.
    public abstract VerbsDevice adopt(long context, Function<VerbsDevice, QueueProvider> provider);

    public abstract QueueProvider providerOf(VerbsDevice device);

    /// Returns a vendor's one object for a device, making it at the first call.
    public abstract <T> T vendorOf(VerbsDevice device, Class<T> type, Supplier<T> maker);

    /// Says that the provider is about to get a ring allocator, and refuses a device that would outlive it.
    public abstract void expectRingAllocator(VerbsDevice device);

    /// Returns the native handle of a device, a domain, a region, an address handle or any kind of queue.
    public abstract Handle handleOf(AutoCloseable object);

    /// Returns the device of any object that [#handleOf] accepts, or of a queue's builder.
    public abstract VerbsDevice deviceOf(Object object);

    public abstract int codeOf(QueuePair.Type type);

    public abstract RawCompletionQueue rawOf(CompletionQueue queue);

    public abstract RawQueuePair rawOf(QueuePair pair);

    /// Returns what guards a queue pair's posts, and refuses one of another domain.
    public abstract Confined postingOf(QueuePair pair, ProtectionDomain domain);

    public abstract ReceiveBatch receiveBatch(ProtectionDomain domain, Confined queue, ListPoster poster, int buffers);

    public abstract int maskOf(MemoryAccess... access);

    /// Opens a queue as its builder would, with another maker.
    public abstract CompletionQueue open(
            CompletionQueue.Builder builder, Function<RawCompletionQueue.Options, RawCompletionQueue> maker);

    /// Opens a queue pair as its builder would, with another maker.
    public abstract QueuePair open(QueuePair.Builder builder, Function<RawQueuePair.Options, RawQueuePair> maker);

    /// Opens a shared receive queue as its domain would, with another maker.
    public abstract SharedReceiveQueue open(
            ProtectionDomain domain, int size, int buffers, Supplier<RawSharedQueue> maker);

    /// Registers memory at an address that only devices can use.
    public abstract MemoryRegion registerPeerMemory(
            ProtectionDomain domain, long address, long size, MemoryAccess... access);

    /// Checks a range of a region as a post would, and returns the address that the device knows it by.
    public abstract long locate(MemoryRegion region, ProtectionDomain user, long offset, long length, boolean written);

    /// Copies an `ibv_ah_attr`.
    public abstract AddressPath pathAt(long struct);

    public abstract int localKeyOf(MemoryRegion region);

    /// Returns the name and likely cause of an `ibv_wc_status`.
    public abstract String explain(int status);
}
