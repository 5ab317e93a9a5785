/// What several transports share.
package dev.verbena.spi.support;
