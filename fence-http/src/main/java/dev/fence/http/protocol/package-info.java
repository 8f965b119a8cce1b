/** Ends a client's TLS, and speaks HTTP/1.1 or HTTP/2 to it and to the host. */
@NullMarked
package dev.fence.http.protocol;

import org.jspecify.annotations.NullMarked;
