/** Holds a process tree to its resource limits. */
@NullMarked
package dev.fence.linux.limits;

import org.jspecify.annotations.NullMarked;
