/** Carries a command's connections between descriptors that the supervisor hands over. */
@NullMarked
package dev.fence.linux.relay;

import org.jspecify.annotations.NullMarked;
