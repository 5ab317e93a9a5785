package dev.verbena.spark.internal.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.quicktheories.QuickTheory.qt;
import static org.quicktheories.generators.SourceDSL.integers;
import static org.quicktheories.generators.SourceDSL.lists;
import static org.quicktheories.generators.SourceDSL.longs;
import static org.quicktheories.generators.SourceDSL.strings;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ProtocolTest {
    @Test
    void requestsSurviveTheWire() {
        var blocks = lists().of(strings().basicLatinAlphabet().ofLengthBetween(0, Protocol.LONGEST_ID))
                .ofSizeBetween(0, Protocol.MOST_BLOCKS);
        qt().withFixedSeed(1)
                .withExamples(50)
                .forAll(integers().all(), longs().all(), blocks)
                .as(Protocol.Locate::new)
                .check(request -> Protocol.decodeRequest(request.encode()).equals(request));
        assertThat(Protocol.decodeRequest(new Protocol.Done(-7).encode())).isEqualTo(new Protocol.Done(-7));
    }

    @Test
    void placesSurviveTheWireInMessagesThatAnyPeerTakes() {
        qt().withFixedSeed(1).withExamples(50).forAll(longs().all()).checkAssert(seed -> {
            List<Place> sent = places(new Random(seed));
            List<byte[]> messages = Protocol.encodePlaces(9, sent);
            List<Place> received = Protocol.noPlaces(sent.size());
            for (int i = 0; i < messages.size(); i++) {
                assertThat(messages.get(i).length).isLessThanOrEqualTo(64 << 10);
                assertThat(Protocol.requestOf(messages.get(i))).isEqualTo(9);
                assertThat(Protocol.decodePlaces(messages.get(i), received)).isEqualTo(i == messages.size() - 1);
            }
            assertThat(describe(received)).isEqualTo(describe(sent));
        });
    }

    @Test
    void anAnswerThatIsCutShortNeverPassesForWhole() {
        List<Place> sent = List.of(
                new Place(List.of(new Place.Piece(new byte[20], 0, 5)), null), Place.refused(Fallback.NOT_FOUND));
        byte[] message = Protocol.encodePlaces(1, sent).getFirst();
        for (int length = 0; length < message.length; length++) {
            byte[] cut = Arrays.copyOf(message, length);
            assertThatThrownBy(() -> Protocol.decodePlaces(cut, Protocol.noPlaces(2)))
                    .isInstanceOf(RuntimeException.class);
        }
    }

    @Test
    void aRequestForTooManyBlocksIsRefused() {
        byte[] message = new Protocol.Locate(1, 2, Collections.nCopies(Protocol.MOST_BLOCKS + 1, "a")).encode();
        assertThatThrownBy(() -> Protocol.decodeRequest(message)).hasMessageContaining("too many blocks");
    }

    @Test
    void anAddressOfAnotherFormatIsNone() {
        assertThat(Address.parse(new Address(80, -1).encode())).isEqualTo(new Address(80, -1));
        assertThat(Address.parse("2:80:1")).isNull();
        assertThat(Address.parse("")).isNull();
    }

    private static List<Place> places(Random random) {
        List<Fallback> reasons = List.of(Fallback.values());
        List<Place> places = new ArrayList<>();
        for (int block = random.nextInt(Protocol.MOST_BLOCKS); block >= 0; block--) {
            List<Place.Piece> pieces = new ArrayList<>();
            for (int piece = random.nextInt(12); piece > 0; piece--) {
                byte[] key = new byte[random.nextInt(1000)];
                random.nextBytes(key);
                pieces.add(new Place.Piece(key, random.nextInt(1 << 30), random.nextInt(1, 1 << 30)));
            }
            places.add(
                    pieces.isEmpty()
                            ? Place.refused(reasons.get(random.nextInt(reasons.size())))
                            : new Place(pieces, null));
        }
        return places;
    }

    private static List<String> describe(List<Place> places) {
        return places.stream()
                .map(place -> place.refusal() + " "
                        + place.pieces().stream()
                                .map(piece -> List.of(Arrays.hashCode(piece.key()), piece.offset(), piece.length()))
                                .toList())
                .toList();
    }
}
