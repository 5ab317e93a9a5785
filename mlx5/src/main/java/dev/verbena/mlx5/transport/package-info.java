/// The `mlx5` and `gga` transports. Neither has run on an adapter, so each is used only when named.
package dev.verbena.mlx5.transport;
