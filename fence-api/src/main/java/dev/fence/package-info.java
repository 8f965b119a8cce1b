/** Runs commands confined by a policy. Start at {@link dev.fence.Sandbox}. */
@NullMarked
package dev.fence;

import org.jspecify.annotations.NullMarked;
