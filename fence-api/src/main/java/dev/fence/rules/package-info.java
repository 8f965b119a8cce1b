/** A whole policy, checked and resolved against this host. Uses the three packages below it. */
@NullMarked
package dev.fence.rules;

import org.jspecify.annotations.NullMarked;
