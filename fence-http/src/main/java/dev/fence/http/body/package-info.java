/** Works on message bodies as streams: replacing, decoding and storing. */
@NullMarked
package dev.fence.http.body;

import org.jspecify.annotations.NullMarked;
