/** Turns resolved rules into mounts, Landlock rules and a seccomp filter. */
@NullMarked
package dev.fence.linux.plan;

import org.jspecify.annotations.NullMarked;
