package dev.verbena.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.verbena.Claim;
import dev.verbena.Endpoint;
import dev.verbena.Message;
import dev.verbena.TransportException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/// The rules for writing in place.
class ClaimsTest extends Contract {
    private static Claim claim(Client client, int capacity) {
        Claim[] claim = {null};
        client.until(() -> (claim[0] = client.endpoint.claim(capacity)) != null);
        return claim[0];
    }

    @Test
    void aMessageIsWhatWasPut() {
        Client client = connect();
        try (Claim claim = claim(client, 1000)) {
            claim.putByte((byte) Peer.ECHO).putInt(0x04030201).putLong(0x0C0B0A0908070605L);
            claim.put(new byte[] {0, 13, 14}, 1, 2).put(MemorySegment.ofArray(new byte[] {0, 15}), 1, 1);
            assertThat(claim.next(0)).isTrue();
            claim.commit();
        }

        assertThat(client.receive()).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
        assertThat(client.receive()).isEmpty();
        assertThat(client.endpoint.counters().messagesSent()).isEqualTo(2);
        assertThat(client.endpoint.counters().bytesSent()).isEqualTo(16);
    }

    @Test
    void batchesSendsAndAbandonedClaimsKeepTheirOrder() {
        int largest = 20_000;
        Random random = new Random(1);
        Client client = connect();
        client.ask(Peer.COUNT, largest);
        int sent = 0;
        while (sent < 3000 / SLOWNESS) {
            client.send(Pattern.numbered(sent++, largest));
            int next = sent;
            byte[] message = Pattern.numbered(next, largest);
            try (Claim claim = claim(client, message.length + random.nextInt(9))) {
                do {
                    claim.put(message, 0, message.length);
                    message = Pattern.numbered(++next, largest);
                } while (random.nextInt(20) > 0 && claim.next(message.length));
                if (random.nextInt(3) > 0) {
                    claim.commit();
                    sent = next;
                }
            }
        }

        assertThat(client.ask(Peer.COUNT, 1)).isEqualTo(sent);
    }

    @Test
    void aClaimThatCannotGrowSaysSoAndKeepsItsMessages() {
        Client client = connect();
        int count = 0;
        try (Claim claim = claim(client, 1)) {
            do {
                claim.putByte((byte) Peer.ECHO);
                count++;
            } while (claim.next(500));
            assertThatThrownBy(() -> claim.putLong(0)).hasMessageContaining("commit, and claim again");
            claim.commit();
        }

        int expected = count;
        client.until(() -> client.messages.size() == expected);
        assertThat(count).isGreaterThan(100);
    }

    @Test
    void misuseThrowsAndChangesNothing() {
        Client client = connect();
        Endpoint endpoint = client.endpoint;
        assertThatThrownBy(() -> endpoint.claim(-1)).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> endpoint.claim(endpoint.maxMessageSize() + 1)).hasMessageContaining("over the limit");

        Claim claim = claim(client, 5).putByte((byte) Peer.ECHO);
        assertThatThrownBy(() -> claim.putLong(1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> claim.put(new byte[1], 0, -1)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> claim.next(-1)).isInstanceOf(IllegalArgumentException.class);
        List<Runnable> forbidden = List.of(
                () -> endpoint.send(new byte[1]),
                () -> endpoint.claim(1),
                () -> endpoint.flush(0),
                endpoint::push,
                worker::poll,
                worker::arm,
                () -> worker.await(Duration.ZERO));
        forbidden.forEach(call -> assertThatThrownBy(call::run).hasMessageContaining("commit or close it"));
        assertThatThrownBy(
                        () -> CompletableFuture.runAsync(() -> claim.putInt(9)).join())
                .hasMessageContaining("another thread's");
        assertThatThrownBy(() -> CompletableFuture.runAsync(worker::poll).join())
                .hasMessageContaining("in use by");
        claim.putInt(7).commit();

        List<Runnable> stale = List.of(() -> claim.putByte((byte) 1), () -> claim.next(1), claim::commit);
        stale.forEach(call -> assertThatThrownBy(call::run).hasMessageContaining("the claim has ended"));
        claim.close();
        assertThat(client.receive()).containsExactly(Peer.ECHO, 7, 0, 0, 0);
        assertThat(client.ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void aClaimThatAHandlerLeavesOpenFailsItsEndpointAlone() {
        Client bystander = connect();
        Claim[] left = {null};
        Client careless = connect(peer(), new Client() {
            @Override
            public void onMessage(Endpoint source, Message message) {
                left[0] = source.claim(8);
            }
        });
        careless.send(new byte[0]);

        assertThat(careless.untilClosed()).hasMessageContaining("a claim was left open");
        assertThatThrownBy(() -> left[0].putLong(1)).isInstanceOf(IllegalStateException.class);
        assertThat(bystander.ask(Peer.COUNT, 1)).isZero();
    }

    @Test
    void closingEndsAClaimBeforeItsMemoryGoes() {
        Client client = connect();
        Claim late = claim(client, 1).putByte((byte) Peer.NUMBERED);
        client.endpoint.close();
        assertThatThrownBy(late::commit).isInstanceOf(TransportException.class);
        assertThat(client.untilClosed()).isNull();

        Claim open = claim(connect(), 8);
        worker.close();
        assertThatThrownBy(() -> open.putLong(1)).hasMessageContaining("the claim has ended");
    }
}
