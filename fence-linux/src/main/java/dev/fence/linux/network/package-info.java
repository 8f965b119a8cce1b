/**
 * The sockets, ports and name service that belong to a command. Uses {@code process}, {@code dns}
 * and {@code relay}.
 */
@NullMarked
package dev.fence.linux.network;

import org.jspecify.annotations.NullMarked;
