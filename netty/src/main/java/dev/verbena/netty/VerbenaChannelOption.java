package dev.verbena.netty;

import io.netty.channel.ChannelOption;

/// The options that only Verbena's channels have.
public final class VerbenaChannelOption {
    /// A transport's name, or several separated by commas, in order of preference. Empty leaves it to the fabric.
    ///
    /// Set it before connecting. On a server channel it is the default for the accepted ones.
    public static final ChannelOption<String> TRANSPORT =
            ChannelOption.valueOf(VerbenaChannelOption.class, "TRANSPORT");

    /// Makes every connection start as plain TCP, so that the peer can be any program. A busy one then moves to a
    /// better transport if the peer has this option too, or the NIO agent. It is off by default.
    ///
    /// Set it before connecting or binding. On a server channel it covers the accepted ones.
    public static final ChannelOption<Boolean> PLAIN_TCP =
            ChannelOption.valueOf(VerbenaChannelOption.class, "PLAIN_TCP");

    private VerbenaChannelOption() {}
}
