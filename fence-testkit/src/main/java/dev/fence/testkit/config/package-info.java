/** The kit's configuration parameters. Uses no other package of the kit. */
@NullMarked
package dev.fence.testkit.config;

import org.jspecify.annotations.NullMarked;
