/** Decides how a JVM is forked and confined, and forks it. */
@NullMarked
package dev.fence.testkit.run;

import org.jspecify.annotations.NullMarked;
