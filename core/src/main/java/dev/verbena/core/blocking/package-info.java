/// Connections and servers whose calls wait. They stand on the exported API of workers alone.
package dev.verbena.core.blocking;
