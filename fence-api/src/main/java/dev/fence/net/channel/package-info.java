/** Sockets on Netty, and the copying between them. Knows no rules. */
@NullMarked
package dev.fence.net.channel;

import org.jspecify.annotations.NullMarked;
