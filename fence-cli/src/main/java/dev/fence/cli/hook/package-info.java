/**
 * Agents' hooks: their messages and their settings files. It uses the public API and {@code
 * config.json}.
 */
@NullMarked
package dev.fence.cli.hook;

import org.jspecify.annotations.NullMarked;
