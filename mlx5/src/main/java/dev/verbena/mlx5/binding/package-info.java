/// libmlx5, the firmware's mailboxes and libcuda, under their C names.
package dev.verbena.mlx5.binding;
