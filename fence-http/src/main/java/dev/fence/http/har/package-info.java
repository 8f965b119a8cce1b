/** Records exchanges to a HAR file, and replays them from one. */
@NullMarked
package dev.fence.http.har;

import org.jspecify.annotations.NullMarked;
