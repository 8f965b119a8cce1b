/** Carries allowed connections to their destination. Not public API. */
@NullMarked
package dev.fence.net;

import org.jspecify.annotations.NullMarked;
