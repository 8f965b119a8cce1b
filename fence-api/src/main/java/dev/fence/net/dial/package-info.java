/** Judges, resolves and dials a host. Uses {@code net.channel} and the host rules. */
@NullMarked
package dev.fence.net.dial;

import org.jspecify.annotations.NullMarked;
