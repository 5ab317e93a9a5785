package dev.verbena.ofi;

/// An entry of an [AddressVector], good until it is removed or the vector closes. Belongs to the vector's thread.
public final class Peer {
    final AddressVector owner;
    final long handle;
    int pending;
    boolean removed;

    private final Address address;

    Peer(AddressVector owner, Address address, long handle) {
        this.owner = owner;
        this.address = address;
        this.handle = handle;
    }

    public Address address() {
        return address;
    }

    @Override
    public String toString() {
        return "peer " + address;
    }
}
