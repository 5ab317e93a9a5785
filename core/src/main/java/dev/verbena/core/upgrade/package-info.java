/// Moves a plain TCP connection to another transport, for the NIO agent and for Netty.
///
/// A busy client knocks at its server's door, which answers with an offer: a listener and a token. The byte stream
/// that connects there is the connection's bridge. It starts with a prologue, which says where TCP's bytes end.
package dev.verbena.core.upgrade;
