/** A command's processes, and a system call that one of them waits in. Uses {@code kernel}. */
@NullMarked
package dev.fence.linux.process;

import org.jspecify.annotations.NullMarked;
