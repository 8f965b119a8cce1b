/** Turns Claude Code's settings into a policy. Uses {@code config} and the rules. */
@NullMarked
package dev.fence.config.claude;

import org.jspecify.annotations.NullMarked;
