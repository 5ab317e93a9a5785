package dev.verbena.nio.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/// A library's echo server, or its client. The arguments are `server` or `client`, and the server's address.
///
/// For each line of input, the client checks the echoes of a batch and answers with its bytes.
public abstract class EchoProgram {
    public static final int PORT = 8080;

    private static final int CALLS = 40;

    interface Client {
        byte[] echo(byte[] request) throws Exception;
    }

    abstract void serve(InetSocketAddress address) throws Exception;

    abstract Client connect(InetSocketAddress address) throws Exception;

    final void run(String[] arguments) throws Exception {
        InetSocketAddress address = new InetSocketAddress(arguments[1], PORT);
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        if (arguments[0].equals("server")) {
            serve(address);
            System.out.println("listening");
            in.readLine();
        } else {
            Client client = connect(address);
            Noise sent = new Noise();
            Noise received = new Noise();
            while (in.readLine() != null) {
                long before = received.position();
                for (int i = 0; i < CALLS; i++) {
                    received.check(ByteBuffer.wrap(client.echo(sent.next(1 + 3 * i * i * i))));
                }
                System.out.println(
                        received.position() == sent.position() ? received.position() - before : "lost bytes");
            }
        }
        System.exit(0);
    }
}
