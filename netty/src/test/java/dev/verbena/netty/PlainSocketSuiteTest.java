package dev.verbena.netty;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapComboFactory;
import io.netty.testsuite.transport.TestsuitePermutation.BootstrapFactory;
import io.netty.testsuite.transport.socket.ServerSocketSuspendTest;
import io.netty.testsuite.transport.socket.SocketChannelEOFTest;
import io.netty.testsuite.transport.socket.SocketChannelNotYetConnectedTest;
import io.netty.testsuite.transport.socket.SocketDataReadInitialStateTest;
import io.netty.testsuite.transport.socket.SocketHalfClosedTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputByPeerTest;
import io.netty.testsuite.transport.socket.SocketShutdownOutputBySelfTest;
import java.util.List;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;

/// Those of Netty's socket tests that need a plain socket at one end, or a kernel that works while a loop does not.
///
/// Some read a byte at a time, which paranoid leak detection would make too slow for Netty's time limits.
@Tag("slow")
class PlainSocketSuiteTest {
    @Nested
    class ShutdownOutputByPeer extends SocketShutdownOutputByPeerTest {
        @Override
        protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
            return List.of(() -> Bootstraps.server(Bootstraps.PLAIN));
        }
    }

    @Nested
    class ShutdownOutputBySelf extends SocketShutdownOutputBySelfTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(() -> Bootstraps.client(Bootstraps.PLAIN));
        }
    }

    @Nested
    class ChannelEof extends SocketChannelEOFTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(() -> Bootstraps.client(Bootstraps.PLAIN));
        }
    }

    @Nested
    class ServerSuspend extends ServerSocketSuspendTest {
        @Override
        protected List<BootstrapFactory<ServerBootstrap>> newFactories() {
            return List.of(() -> Bootstraps.server(Bootstraps.PLAIN));
        }
    }

    @Nested
    class ChannelNotYetConnected extends SocketChannelNotYetConnectedTest {
        @Override
        protected List<BootstrapFactory<Bootstrap>> newFactories() {
            return List.of(() -> Bootstraps.client(Bootstraps.PLAIN));
        }
    }

    @Nested
    class DataReadInitialState extends SocketDataReadInitialStateTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(Bootstraps.pair(Bootstraps.PLAIN));
        }
    }

    @Nested
    class HalfClosed extends SocketHalfClosedTest {
        @Override
        protected List<BootstrapComboFactory<ServerBootstrap, Bootstrap>> newFactories() {
            return List.of(Bootstraps.pair(Bootstraps.PLAIN));
        }

        @Test
        @Override
        @Disabled("as on NIO, which Netty leaves out of it, a plain socket's end is seen only by a read")
        public void testAllDataReadEventTriggeredAfterHalfClosure(TestInfo test) {}
    }
}
