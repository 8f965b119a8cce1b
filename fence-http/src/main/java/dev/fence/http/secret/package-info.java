/** Puts secrets into requests and takes them out of responses. */
@NullMarked
package dev.fence.http.secret;

import org.jspecify.annotations.NullMarked;
