/** Programs that show the library at work. All their servers are their own, on loopback. */
@NullMarked
package dev.fence.examples;

import org.jspecify.annotations.NullMarked;
