/// Non-blocking TCP sockets: on Linux through epoll, whose descriptor can be shared, and elsewhere on NIO.
package dev.verbena.core.socket;
