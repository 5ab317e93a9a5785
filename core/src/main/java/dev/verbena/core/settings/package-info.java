/// The table of settings, and reading them from a program, its properties and its environment.
package dev.verbena.core.settings;
