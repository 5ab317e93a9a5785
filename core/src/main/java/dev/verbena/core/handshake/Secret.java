package dev.verbena.core.handshake;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.verbena.core.diagnostics.Failures;
import dev.verbena.core.memory.Secrets;
import dev.verbena.spi.Encoder;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.text.Normalizer;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/// A shared secret, which each side proves by signing both sides' nonces. Immutable.
public record Secret(SecretKeySpec key) {
    static final String REMEDY = "give both ends the same secret, in VERBENA_SECRET or a file";

    private static final String ALGORITHM = "HmacSHA256";
    private static final int SHORTEST = 16;
    private static final int LONGEST_FILE = 4096;

    /// Signed too, so that one side's proof cannot be sent back as the other's.
    enum Side {
        CLIENT,
        SERVER
    }

    public static Secret fromFile(Path file) {
        String problem;
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(LONGEST_FILE + 1);
            if (bytes.length <= LONGEST_FILE) {
                String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
                return of(text.replaceFirst("^\uFEFF", ""), file.toString());
            }
            problem = "it is over " + LONGEST_FILE + " bytes; check the path";
        } catch (CharacterCodingException e) {
            problem = "it is not UTF-8 text; save it as that";
        } catch (NoSuchFileException e) {
            problem = "there is no such file; check the path";
        } catch (AccessDeniedException e) {
            problem = "permission is denied; check its owner and mode";
        } catch (IOException e) {
            problem = Failures.reason(e);
        }
        throw new IllegalArgumentException("cannot read the secret in " + file + ": " + problem);
    }

    static byte[] newNonce() {
        return new Encoder().int64(Secrets.next()).int64(Secrets.next()).toBytes();
    }

    byte[] proof(Side side, byte[] clientNonce, byte[] serverNonce) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(key);
            String label = side == Side.CLIENT ? "verbena client" : "verbena server";
            return mac.doFinal(new Encoder()
                    .text(label)
                    .bytes(clientNonce)
                    .bytes(serverNonce)
                    .toBytes());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has " + ALGORITHM, e);
        }
    }

    boolean isProved(byte[] proof, Side side, byte[] clientNonce, byte[] serverNonce) {
        return MessageDigest.isEqual(proof(side, clientNonce, serverNonce), proof);
    }

    @Override
    public String toString() {
        return "a secret";
    }

    public static Secret of(String text, String source) {
        String secret = Normalizer.normalize(text.strip(), Normalizer.Form.NFC);
        // The JDK puts this in place of whatever the locale cannot decode, which would make many secrets equal.
        if (secret.contains("\uFFFD")) {
            throw new IllegalArgumentException(
                    "the secret in " + source + " has characters that could not be decoded; use only ASCII");
        }
        if (secret.length() < SHORTEST || secret.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException("the secret in " + source + " must be one line of at least " + SHORTEST
                    + " characters; make one with `openssl rand -hex 16`");
        }
        return new Secret(new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM));
    }
}
