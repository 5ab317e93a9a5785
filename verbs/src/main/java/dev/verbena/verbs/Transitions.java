package dev.verbena.verbs;

import dev.verbena.verbs.QueuePair.State;
import dev.verbena.verbs.QueuePairAttributes.Attribute;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/// Which attributes each change of state needs and allows. The kernel answers any mistake with a bare EINVAL.
final class Transitions {
    private static final Set<Attribute> NONE = Set.of();
    private static final Set<Attribute> FIRST =
            EnumSet.of(Attribute.PORT, Attribute.PARTITION_INDEX, Attribute.ACCESS, Attribute.QUEUE_KEY);
    private static final Set<Attribute> RECEIVING = EnumSet.range(Attribute.PATH, Attribute.NOT_READY_TIMER);
    private static final Set<Attribute> SENDING = EnumSet.range(Attribute.SEND_SEQUENCE, Attribute.NOT_READY_RETRIES);
    private static final Set<Attribute> LIVE =
            EnumSet.of(Attribute.ACCESS, Attribute.QUEUE_KEY, Attribute.NOT_READY_TIMER);

    /// For every type together. A type takes from each set what is meaningful for it.
    private record Rule(Set<Attribute> needed, Set<Attribute> optional) {}

    private Transitions() {}

    static Set<Attribute> meaningfulFor(QueuePair.Type type) {
        return switch (type) {
            case RC -> EnumSet.complementOf(EnumSet.of(Attribute.QUEUE_KEY));
            case UC ->
                EnumSet.of(
                        Attribute.PORT,
                        Attribute.PARTITION_INDEX,
                        Attribute.ACCESS,
                        Attribute.PATH,
                        Attribute.MTU,
                        Attribute.PEER_NUMBER,
                        Attribute.RECEIVE_SEQUENCE,
                        Attribute.SEND_SEQUENCE);
            case UD ->
                EnumSet.of(Attribute.PORT, Attribute.PARTITION_INDEX, Attribute.QUEUE_KEY, Attribute.SEND_SEQUENCE);
            case RAW_PACKET -> EnumSet.of(Attribute.PORT);
        };
    }

    static void check(QueuePair.Type type, State from, QueuePairAttributes attributes) {
        String step = "a queue pair of type " + type + " cannot go from " + from + " to " + attributes.state();
        Rule rule = ruleFor(type, from, attributes.state());
        if (rule == null) {
            throw new IllegalArgumentException(step + "; the order is RESET, INIT, READY_TO_RECEIVE, READY_TO_SEND");
        }
        Set<Attribute> meaningful = meaningfulFor(type);
        List<Attribute> missing = meaningful.stream()
                .filter(attribute ->
                        rule.needed().contains(attribute) && !attributes.given().contains(attribute))
                .toList();
        List<Attribute> forbidden = attributes.given().stream()
                .filter(attribute -> !meaningful.contains(attribute)
                        || !(rule.needed().contains(attribute)
                                || rule.optional().contains(attribute)))
                .toList();
        if (!missing.isEmpty() || !forbidden.isEmpty()) {
            throw new IllegalArgumentException(step
                    + (missing.isEmpty() ? "" : "; missing: " + missing)
                    + (forbidden.isEmpty() ? "" : "; not allowed: " + forbidden));
        }
    }

    private static @Nullable Rule ruleFor(QueuePair.Type type, State from, State to) {
        if (to == State.RESET || (to == State.ERROR && from != State.RESET)) {
            return new Rule(NONE, NONE);
        }
        return switch (from) {
            case RESET -> to == State.INIT ? new Rule(FIRST, NONE) : null;
            case INIT ->
                switch (to) {
                    case INIT -> new Rule(NONE, FIRST);
                    case READY_TO_RECEIVE ->
                        new Rule(
                                RECEIVING,
                                EnumSet.of(Attribute.PARTITION_INDEX, Attribute.ACCESS, Attribute.QUEUE_KEY));
                    default -> null;
                };
            case READY_TO_RECEIVE -> to == State.READY_TO_SEND ? new Rule(SENDING, LIVE) : null;
            case READY_TO_SEND, SEND_QUEUE_DRAINED ->
                switch (to) {
                    case READY_TO_SEND -> new Rule(NONE, LIVE);
                    case SEND_QUEUE_DRAINED -> new Rule(NONE, from == to ? whileDrained(type) : NONE);
                    default -> null;
                };
            case SEND_QUEUE_ERROR -> to == State.READY_TO_SEND ? new Rule(NONE, LIVE) : null;
            case ERROR, UNKNOWN -> null;
        };
    }

    private static Set<Attribute> whileDrained(QueuePair.Type type) {
        Set<Attribute> allowed = EnumSet.complementOf(
                EnumSet.of(Attribute.MTU, Attribute.PEER_NUMBER, Attribute.RECEIVE_SEQUENCE, Attribute.SEND_SEQUENCE));
        if (type != QueuePair.Type.RC) {
            allowed.remove(Attribute.PORT);
        }
        return allowed;
    }
}
