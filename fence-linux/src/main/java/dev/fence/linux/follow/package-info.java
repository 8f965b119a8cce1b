/** Keeps the file rules of a running command in step with changes on the host. */
@NullMarked
package dev.fence.linux.follow;

import org.jspecify.annotations.NullMarked;
