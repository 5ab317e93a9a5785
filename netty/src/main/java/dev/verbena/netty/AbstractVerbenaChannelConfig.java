package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/// Keeps a channel's socket options. Most are only remembered, since what they tune is not in use or always on.
abstract class AbstractVerbenaChannelConfig extends DefaultChannelConfig {
    static final int BUFFER_SIZE = 256 << 10;

    private final Map<ChannelOption<?>, Object> values = new ConcurrentHashMap<>();

    AbstractVerbenaChannelConfig(AbstractVerbenaChannel channel, Map<ChannelOption<?>, Object> defaults) {
        super(channel);
        values.putAll(defaults);
        values.put(VerbenaChannelOption.TRANSPORT, "");
        values.put(ChannelOption.SO_REUSEADDR, true);
        values.put(ChannelOption.SO_RCVBUF, BUFFER_SIZE);
    }

    @Override
    public final Map<ChannelOption<?>, Object> getOptions() {
        Map<ChannelOption<?>, Object> all = super.getOptions();
        all.putAll(values);
        return all;
    }

    @Override
    public final <T> T getOption(ChannelOption<T> option) {
        return values.containsKey(option) ? valueOf(option) : super.getOption(option);
    }

    @Override
    public final <T> boolean setOption(ChannelOption<T> option, T value) {
        validate(option, value);
        return values.replace(option, value) != null || super.setOption(option, value);
    }

    @Override
    protected final void autoReadCleared() {
        ((AbstractVerbenaChannel) channel).autoReadCleared();
    }

    final String transports() {
        return valueOf(VerbenaChannelOption.TRANSPORT);
    }

    @SuppressWarnings("unchecked")
    final <T> T valueOf(ChannelOption<T> option) {
        return (T) requireNonNull(values.get(option));
    }

    final <T> void keep(ChannelOption<T> option, T value) {
        values.put(option, value);
    }
}
