/** The HTTP proxy protocol. Uses {@code net.dial} and {@code net.channel}. */
@NullMarked
package dev.fence.net.http;

import org.jspecify.annotations.NullMarked;
