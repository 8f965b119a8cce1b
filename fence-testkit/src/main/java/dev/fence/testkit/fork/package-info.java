/** What runs inside the sandbox. */
@NullMarked
package dev.fence.testkit.fork;

import org.jspecify.annotations.NullMarked;
