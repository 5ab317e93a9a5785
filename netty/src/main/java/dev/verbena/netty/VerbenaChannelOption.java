package dev.verbena.netty;

import io.netty.channel.ChannelOption;

/// The options that only Verbena's channels have.
public final class VerbenaChannelOption {
    /// A transport's name, or several separated by commas, in order of preference. Empty leaves it to the fabric.
    ///
    /// Set it before connecting. On a server channel it is the default for the accepted ones.
    public static final ChannelOption<String> TRANSPORT =
            ChannelOption.valueOf(VerbenaChannelOption.class, "TRANSPORT");

    private VerbenaChannelOption() {}
}
