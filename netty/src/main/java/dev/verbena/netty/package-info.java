/// Netty's socket channels over Verbena. Both ends must use them.
///
/// Give an event loop group [dev.verbena.netty.VerbenaIoHandler#newFactory()], and a bootstrap
/// [dev.verbena.netty.VerbenaSocketChannel] or [dev.verbena.netty.VerbenaServerSocketChannel].
package dev.verbena.netty;
