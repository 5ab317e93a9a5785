package dev.verbena.netty;

import static java.util.Objects.requireNonNull;

import dev.verbena.core.socket.Pollable;
import dev.verbena.core.socket.TcpOption;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelOption;
import io.netty.channel.DefaultChannelConfig;
import io.netty.channel.socket.nio.NioChannelOption;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/// A channel's options. Those of its TCP socket are set there, by their usual names or as `NioChannelOption`s.
abstract class AbstractVerbenaChannelConfig extends DefaultChannelConfig {
    /// The options that the channel itself follows.
    private final Map<ChannelOption<?>, Object> values = new ConcurrentHashMap<>();

    /// What the user has set on the socket.
    private final Map<TcpOption, Integer> given = new ConcurrentHashMap<>();

    private final Pollable socket;
    private final List<ChannelOption<?>> ofSocket;

    AbstractVerbenaChannelConfig(
            AbstractVerbenaChannel channel,
            Pollable socket,
            List<ChannelOption<?>> ofSocket,
            Map<ChannelOption<?>, Object> defaults) {
        super(channel);
        this.socket = socket;
        this.ofSocket = ofSocket;
        values.putAll(defaults);
        values.put(VerbenaChannelOption.TRANSPORT, "");
        values.put(VerbenaChannelOption.PLAIN_TCP, false);
    }

    @Override
    public final Map<ChannelOption<?>, Object> getOptions() {
        Map<ChannelOption<?>, Object> all = super.getOptions();
        all.putAll(values);
        ofSocket.forEach(option -> all.put(option, getOption(option)));
        return all;
    }

    @Override
    public final <T> T getOption(ChannelOption<T> option) {
        return values.containsKey(option) || onSocket(option) != null ? valueOf(option) : super.getOption(option);
    }

    @Override
    public final <T> boolean setOption(ChannelOption<T> option, T value) {
        validate(option, value);
        if (!values.containsKey(option) && onSocket(option) == null) {
            return super.setOption(option, value);
        }
        keep(option, value);
        return true;
    }

    @Override
    protected final void autoReadCleared() {
        ((AbstractVerbenaChannel) channel).autoReadCleared();
    }

    final String transports() {
        return valueOf(VerbenaChannelOption.TRANSPORT);
    }

    final boolean isPlainTcp() {
        return valueOf(VerbenaChannelOption.PLAIN_TCP);
    }

    /// Sets the user's options again, since an endpoint starts by setting its own keep-alive.
    final void restoreSocketOptions() {
        given.forEach(this::set);
    }

    @SuppressWarnings("unchecked")
    final <T> T valueOf(ChannelOption<T> option) {
        TcpOption own = onSocket(option);
        if (own == null) {
            return (T) requireNonNull(values.get(option));
        }
        int value;
        try {
            value = socket.getOption(own);
        } catch (ClosedChannelException e) {
            value = given.getOrDefault(own, 0);
        } catch (IOException e) {
            throw new ChannelException(e);
        }
        return (T) (own.isFlag() ? (Object) (value != 0) : (Object) value);
    }

    final <T> void keep(ChannelOption<T> option, T value) {
        TcpOption own = onSocket(option);
        if (own == null) {
            values.put(option, value);
            return;
        }
        int number = value instanceof Boolean on ? (on ? 1 : 0) : (Integer) value;
        if (number < 0 || (own == TcpOption.IP_TOS && number > 255)) {
            throw new IllegalArgumentException(option + " cannot be " + number);
        }
        set(own, number);
        given.put(own, number);
    }

    private void set(TcpOption option, int value) {
        try {
            socket.setOption(option, value);
        } catch (ClosedChannelException e) {
            // An endpoint closes its socket when the peer does, and the channel learns of that by itself.
        } catch (IOException e) {
            throw new ChannelException("could not set " + option + " to " + value + ": " + e.getMessage(), e);
        }
    }

    private @Nullable TcpOption onSocket(ChannelOption<?> option) {
        if (option instanceof NioChannelOption || ofSocket.contains(option)) {
            for (TcpOption own : TcpOption.values()) {
                if (own.name().equals(option.name())) {
                    return own;
                }
            }
        }
        return null;
    }
}
