package dev.verbena.nio.programs;

import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import org.eclipse.jetty.io.Content;
import org.eclipse.jetty.server.Handler;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Response;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.util.Callback;

/// Jetty, and the JDK's HTTP client.
public final class JettyEcho extends EchoProgram {
    public static void main(String[] arguments) throws Exception {
        new JettyEcho().run(arguments);
    }

    @Override
    void serve(InetSocketAddress address) throws Exception {
        Server server = new Server(address);
        server.setHandler(new Handler.Abstract() {
            @Override
            public boolean handle(Request request, Response response, Callback callback) throws Exception {
                response.write(true, Content.Source.asByteBuffer(request), callback);
                return true;
            }
        });
        server.start();
    }

    @Override
    Client connect(InetSocketAddress address) {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        URI uri = URI.create("http://" + address.getHostString() + ":" + address.getPort());
        return request -> client.send(
                        HttpRequest.newBuilder(uri)
                                .POST(HttpRequest.BodyPublishers.ofByteArray(request))
                                .build(),
                        HttpResponse.BodyHandlers.ofByteArray())
                .body();
    }
}
