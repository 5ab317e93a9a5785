/// The byte stream that Netty, the NIO agent and the blocking API share.
package dev.verbena.core.stream;
