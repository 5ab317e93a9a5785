/// libfabric's functions, structs and constants, under their C names.
///
/// The layouts are those of ABI `FABRIC_1.3`. Later releases only add members at the ends of structs.
package dev.verbena.ofi.binding;
