/** Answers calls on sockets. Uses {@code network} and {@code supervisor.file}. */
@NullMarked
package dev.fence.linux.supervisor.socket;

import org.jspecify.annotations.NullMarked;
