package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;

import dev.verbena.Fabric;
import dev.verbena.Worker;
import dev.verbena.ffi.NativeAccess;
import dev.verbena.lab.Child;
import dev.verbena.lab.Guest;
import dev.verbena.lab.Lab;
import dev.verbena.lab.Tests;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/// The base of the suite. Each subclass covers some rules, once for each transport under test.
@ParameterizedClass(name = "{0}")
@MethodSource("transports")
abstract class Contract {
    /// The guest's processor is emulated, so there long runs are cut, and times are stretched, by this much.
    static final int SLOWNESS = Guest.isInside() ? 10 : 1;

    /// Starting a JVM is slow, so every test that does not kill its peer uses this one.
    private static Child sharedJvm;

    /// A third JVM, which is kept until a test takes it to kill it.
    private static Child spareJvm;

    /// For each transport, the peer of the tests that leave it healthy.
    private static final Map<String, PeerProcess> SHARED = new HashMap<>();

    @Parameter
    String transport;

    Fabric fabric;
    Worker worker;

    private final Deque<AutoCloseable> toClose = new ArrayDeque<>();
    private final List<Client> clients = new ArrayList<>();

    static Class<?>[] suite() {
        return new Class<?>[] {
            ConnectingTest.class,
            MessagesTest.class,
            LargeMessagesTest.class,
            BlockingTest.class,
            ClaimsTest.class,
            FlowTest.class,
            MemoryTest.class,
            AccessTest.class,
            KeysTest.class,
            FilesTest.class,
            RevocationTest.class,
            GpuMemoryTest.class,
            GpuRulesTest.class,
            ClosingTest.class,
            LivenessTest.class,
            LostPeerTest.class,
            ThreadsTest.class
        };
    }

    /// Returns the suite and some more classes, excusing the tests that are not for an adapter.
    static Tests onAdapter(Class<?>... more) {
        return Tests.of(Stream.concat(Stream.of(suite()), Stream.of(more)).toArray(Class<?>[]::new))
                .maySkip(
                        "ConnectingTest#aTransportOverIpUsesTheSocketsInterface",
                        "FilesTest#aFileThatShrinksFailsTheReadAndNothingElse",
                        "GpuMemoryTest#anotherLibrarysMemoryOfEveryKindMovesBothWays",
                        "GpuRulesTest#aPeerInAnotherContainerIsStaged",
                        "GpuRulesTest#aPeerThatDiesFailsEveryOperationAndLeavesNothingOnTheGpu",
                        "GpuRulesTest#memoryIsGivenBackOnlyOnceThePeerHasClosedItsHandle",
                        "GpuRulesTest#stagingMemoryIsHeldOnlyWhileItIsUsedAndCountsAgainstTheLimit",
                        "KeysTest#aRegionWhoseKeyHasLeftTheCacheStillWorks",
                        "LivenessTest#anOperationThatStallsFailsAtTheDeadline",
                        "LostPeerTest#aSilentHostIsNoticedButAPeerThatMerelyDoesNotPollIsLeftAlone",
                        "RevocationTest#aShareThatClosesWhileItIsBeingLeasedLeavesTheConnectionAlone",
                        "RevocationTest#aStoppedPeerHoldsUpCloseOnlyUntilTheTimeoutAndAKilledOneNotAtAll");
    }

    static List<String> transports() throws IOException {
        if (Boolean.getBoolean("verbena.lab.contract.standIn")
                && System.getProperty("verbena.library.fabric") == null) {
            System.setProperty(
                    "verbena.library.fabric",
                    Lab.strictLibfabric(Files.createDirectories(Lab.root().resolve("contract/target"))));
        }
        return List.of(System.getProperty("verbena.lab.contract.transports").split(" ", -1));
    }

    @BeforeEach
    void open() {
        reopen(builder -> builder);
    }

    @AfterEach
    void close() throws Exception {
        clients.stream().filter(client -> client.endpoint != null).forEach(client -> client.endpoint.abort());
        while (!toClose.isEmpty()) {
            toClose.pop().close();
        }
        assertThat(clients).allSatisfy(client -> assertThat(client.violation).isNull());
    }

    /// Replaces [#fabric] and [#worker] with ones that have other options.
    void reopen(UnaryOperator<Fabric.Builder> options) {
        fabric = own(options.apply(patient().transports(transport)).open());
        worker = fabric.newWorker();
    }

    /// Returns a builder whose deadlines suit this machine.
    static Fabric.Builder patient() {
        return Fabric.builder()
                .connectTimeout(Duration.ofSeconds(10L * SLOWNESS))
                .closeTimeout(Duration.ofSeconds(5L * SLOWNESS));
    }

    <T extends AutoCloseable> T own(T resource) {
        toClose.push(resource);
        return resource;
    }

    static Child sharedJvm() {
        if (sharedJvm == null) {
            sharedJvm = PeerProcess.newJvm();
        } else if (!sharedJvm.isAlive()) {
            Child dead = sharedJvm;
            sharedJvm = null;
            SHARED.clear();
            throw new AssertionError("the peer died: " + dead);
        }
        return sharedJvm;
    }

    private static Child spareJvm() {
        if (spareJvm == null) {
            spareJvm = PeerProcess.newJvm();
        }
        return spareJvm;
    }

    PeerProcess peer() {
        Child jvm = sharedJvm();
        return SHARED.computeIfAbsent(transport, _ -> PeerProcess.inside(jvm, transport, "127.0.0.1"));
    }

    /// Starts a peer with a fabric and a thread of its own, which the test may stall but not kill.
    PeerProcess privatePeer() {
        return privatePeer(transport, "127.0.0.1");
    }

    PeerProcess privatePeer(String transports, String host) {
        return own(PeerProcess.inside(sharedJvm(), transports, host));
    }

    /// Starts a peer in another process than [#peer()]'s.
    PeerProcess peerInAThirdJvm() {
        return own(PeerProcess.inside(spareJvm(), transport, "127.0.0.1"));
    }

    /// Starts a peer whose JVM the test may kill.
    PeerProcess doomedPeer() {
        Child jvm = own(spareJvm());
        spareJvm = null;
        return PeerProcess.owning(jvm, transport);
    }

    Client connect() {
        return connect(peer());
    }

    Client connect(PeerProcess peer) {
        return connect(peer, new Client());
    }

    Client connect(PeerProcess peer, Client client) {
        clients.add(client);
        return client.connect(worker, peer.address());
    }

    boolean carriesMessages() {
        return !transport.equals("gga");
    }

    /// Returns the transport of the message lane, which is left automatic by one that carries only memory traffic.
    String messageTransport() {
        return carriesMessages() ? transport : "shm";
    }

    /// Returns whether Verbena makes native calls in this JVM. Without them it runs on NIO.
    static boolean isNative() {
        return NativeAccess.obstacle() == null;
    }

    static long millisSince(long start) {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
    }
}
