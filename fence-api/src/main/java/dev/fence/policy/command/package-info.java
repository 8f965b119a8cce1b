/** Reads command lines and shell scripts, and matches command and SSH rules against them. */
@NullMarked
package dev.fence.policy.command;

import org.jspecify.annotations.NullMarked;
