/// libmlx5 and the firmware's mailboxes, under their C names.
package dev.verbena.mlx5.binding;
