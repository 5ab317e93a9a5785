/// What a transport implements. Exported only to Verbena's own modules, so it may change.
///
/// A provider opens one [dev.verbena.spi.Transport] for each fabric, which opens one
/// [dev.verbena.spi.Driver] for each worker, which opens one [dev.verbena.spi.Link] for each
/// connection. The engine does the rest: choosing, pausing, splitting, deadlines and closing.
package dev.verbena.spi;
