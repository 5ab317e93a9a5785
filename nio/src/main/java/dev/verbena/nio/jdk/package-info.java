/// The JDK's own calls.
package dev.verbena.nio.jdk;
