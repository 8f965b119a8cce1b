/** Accepts connections and proxy requests. Uses the three packages below it. */
@NullMarked
package dev.fence.net;

import org.jspecify.annotations.NullMarked;
