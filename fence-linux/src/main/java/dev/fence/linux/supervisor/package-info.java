/** Answers the calls that the seccomp filter passes up. */
@NullMarked
package dev.fence.linux.supervisor;

import org.jspecify.annotations.NullMarked;
