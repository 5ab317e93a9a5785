package dev.verbena.spi;

/// A device that the user has named, or one port of it.
///
/// @param port [#EVERY_PORT], or a number from 1
public record DeviceName(String device, int port) {
    public static final int EVERY_PORT = 0;

    public boolean matches(String otherDevice) {
        return device.equalsIgnoreCase(otherDevice);
    }

    public boolean matches(String otherDevice, int otherPort) {
        return matches(otherDevice) && (port == EVERY_PORT || port == otherPort);
    }

    @Override
    public String toString() {
        return port == EVERY_PORT ? device : device + ":" + port;
    }
}
