/** What the two JVMs say to each other: plain data, which the outer one distrusts. */
@NullMarked
package dev.fence.testkit.wire;

import org.jspecify.annotations.NullMarked;
