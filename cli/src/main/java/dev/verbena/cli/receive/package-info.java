/// What `verbena serve` does on disk with a copy: names, folders, parts of files, and syncing.
package dev.verbena.cli.receive;
