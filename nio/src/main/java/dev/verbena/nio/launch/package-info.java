/// The two classes that the application's class loader sees.
package dev.verbena.nio.launch;
