package dev.verbena.core.shm;

import dev.verbena.TransportException;
import dev.verbena.ffi.Pages;
import dev.verbena.ffi.Undo;
import dev.verbena.spi.Driver;
import dev.verbena.spi.DriverHost;
import dev.verbena.spi.Link;
import dev.verbena.spi.LinkOwner;
import dev.verbena.spi.Port;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/// The `shm` transport on one worker. It polls only the links that have been busy lately. The peers of the other links
/// ring the worker's [Doorbell] when there is work.
final class ShmDriver implements Driver {
    /// After this many polls with nothing to do, about a millisecond, a link is left unpolled until its peer rings the
    /// doorbell.
    private static final int COOLING_POLLS = 16_384;

    final ShmDevice device;
    final Doorbell bell;
    final PeerFiles files;
    private final RingUnmapper unmapper;
    final WideRings wideRings;
    final Namespaces namespaces = Namespaces.ofThisProcess();
    final DescriptorListener listener = new DescriptorListener();
    private final Map<Doorbell.Address, Doorbell.Remote> remotes = new HashMap<>();
    private final List<@Nullable ShmLink> links = new ArrayList<>();
    private final BitSet numbers = new BitSet();
    private final IntConsumer onRing = this::onRing;
    private ShmLink[] watched = new ShmLink[8];
    private int count;
    private boolean setupEnded;

    ShmDriver(ShmDevice device, DriverHost host) {
        this.device = device;
        unmapper = new RingUnmapper(host);
        files = new PeerFiles(host, device.account);
        wideRings = new WideRings(host, device.account);
        try (Undo undo = new Undo()) {
            bell = new Doorbell();
            undo.add(bell::close);
            host.watch(bell.descriptor);
            var _ = undo.keep();
        } catch (IOException e) {
            throw shortage(e);
        }
    }

    @Override
    public Link newLink(LinkOwner owner, @Nullable Port port) {
        int number = numbers.nextClearBit(0);
        ShmLink link;
        try {
            link = new ShmLink(this, owner, number);
        } catch (IOException e) {
            throw shortage(e);
        }
        numbers.set(number);
        if (number == links.size()) {
            links.add(link);
        }
        links.set(number, link);
        return link;
    }

    @Override
    public int poll() {
        if (bell.wasRung()) {
            answerBell();
        }
        int work = 0;
        for (int i = 0; i < count; i++) {
            ShmLink link = watched[i];
            work += link.poll();
            // The last one stays, since watching it costs next to nothing.
            if (link.idlePolls > COOLING_POLLS && count > 1 && link.askForBell()) {
                unwatch(i--);
            }
        }
        return work;
    }

    /// The links stay watched through one sleep, so that a wake-up delivers before it reads the pipe.
    @Override
    public Rest arm() {
        setupEnded = false;
        answerBell();
        if (setupEnded) {
            return Rest.BUSY;
        }
        for (int i = 0; i < count; i++) {
            ShmLink link = watched[i];
            if (!link.askForBell()) {
                return Rest.BUSY;
            }
            if (link.idlePolls > COOLING_POLLS) {
                unwatch(i--);
            }
            link.idlePolls += COOLING_POLLS / 2;
        }
        return Rest.SLEEP;
    }

    @Override
    public void close() {
        unmapper.close();
        files.close();
        listener.close();
        bell.close();
    }

    void watch(ShmLink link) {
        if (count == watched.length) {
            watched = Arrays.copyOf(watched, 2 * count);
        }
        watched[count++] = link;
        link.watched = true;
    }

    Doorbell.Remote doorbellOf(int process, Doorbell.Address address) throws IOException {
        // A bell that comes over a socket has new descriptors each time.
        Doorbell.Address key = address.at(0, 0);
        Doorbell.Remote doorbell = remotes.get(key);
        if (doorbell == null) {
            doorbell = new Doorbell.Remote(process, address);
            remotes.put(key, doorbell);
        }
        doorbell.users++;
        return doorbell;
    }

    void release(Doorbell.Remote doorbell) {
        if (--doorbell.users == 0) {
            remotes.values().remove(doorbell);
            doorbell.close();
        }
    }

    void unmap(Pages ring) {
        unmapper.free(ring, numbers.cardinality());
    }

    void forget(ShmLink link, int number) {
        link.setup.close();
        numbers.clear(number);
        links.set(number, null);
        if (link.watched) {
            unwatch(Arrays.asList(watched).indexOf(link));
        }
    }

    private void answerBell() {
        if (!bell.answer(onRing)) {
            numbers.stream().forEach(onRing);
        }
    }

    private void onRing(int number) {
        ShmLink link = number >= 0 && number < links.size() ? links.get(number) : null;
        if (link != null) {
            setupEnded |= link.setup.resume();
            link.wake();
        }
    }

    private void unwatch(int index) {
        watched[index].unwatched();
        watched[index] = watched[--count];
    }

    private static TransportException shortage(IOException cause) {
        return new TransportException(
                TransportException.Kind.RESOURCE,
                "shared memory cannot be had (" + cause.getMessage() + "); check `ulimit -n` and free memory",
                cause);
    }
}
