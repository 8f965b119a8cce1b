/** Starts a JVM that is like this one, and exchanges messages with it. */
@NullMarked
package dev.fence.jvm;

import org.jspecify.annotations.NullMarked;
