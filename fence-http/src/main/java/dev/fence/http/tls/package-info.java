/** The sandbox's certificate authority, and the roots that it and its commands trust. */
@NullMarked
package dev.fence.http.tls;

import org.jspecify.annotations.NullMarked;
