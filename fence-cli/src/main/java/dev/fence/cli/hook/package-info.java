/** Agents' hooks: their messages and their settings files. It uses only the public API. */
@NullMarked
package dev.fence.cli.hook;

import org.jspecify.annotations.NullMarked;
