/** Moves sandboxed tests from Jupiter to an engine of their own, and reports what they did. */
@NullMarked
package dev.fence.testkit.engine;

import org.jspecify.annotations.NullMarked;
