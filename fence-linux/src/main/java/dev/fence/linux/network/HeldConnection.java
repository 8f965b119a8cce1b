package dev.fence.linux.network;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.process.TrappedCall;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * A TCP connection from the command's socket to one of ours, which stays half made until we know
 * whether it should succeed. To the command it is a connect to a distant host.
 *
 * <p>A listener cannot do that: it answers a SYN at once, or drops it and leaves the client to try
 * again a second later. So both ends connect, in TCP's simultaneous open, and the command's end
 * hears only the packets that we send with the highest time to live.
 */
final class HeldConnection {
  private static final int HIGHEST_TTL = 255;
  private static final int INAUDIBLE_TTL = 64;

  private final Socket theirs;
  private final Socket ours;
  private final InetSocketAddress theirAddress;
  private final InetSocketAddress ourAddress;

  /**
   * Starts the command's socket connecting. The caller goes on owning both sockets.
   *
   * @param loopback the address for both ends, unless the command has bound its own
   * @throws Errno with what the command's connect should fail with
   */
  HeldConnection(Socket theirs, Socket ours, InetAddress loopback) {
    this.theirs = theirs;
    this.ours = ours;
    InetSocketAddress anyPort = new InetSocketAddress(loopback, 0);
    Net.bind(theirs.fd(), theirs.formOf(anyPort)); // This fails if it is bound already.
    InetSocketAddress bound = theirs.localAddress();
    theirAddress =
        bound.getAddress().isAnyLocalAddress()
            ? new InetSocketAddress(SockAddr.LOOPBACK, bound.getPort())
            : bound;
    if (bound.getPort() == 0 || !(theirAddress.getAddress() instanceof Inet4Address)) {
      throw new Errno(bound.getPort() == 0 ? Errno.EADDRNOTAVAIL : Errno.ENETUNREACH);
    }
    Errno.check(Net.bind(ours.fd(), SockAddr.inet(anyPort)));
    ourAddress = ours.localAddress();

    // Ours must be connecting to take their SYN, and must not hear that nobody listens there.
    setTimeToLive(INAUDIBLE_TTL);
    setDeaf(ours, true);
    Net.connect(ours.fd(), SockAddr.inet(theirAddress));
    setDeaf(ours, false);
    setDeaf(theirs, true);
    long result = theirs.connect(theirs.formOf(ourAddress));
    if (result != -Errno.EINPROGRESS && result != TrappedCall.RETRY) {
      setDeaf(theirs, false);
      throw new Errno(result < 0 ? (int) -result : Errno.EISCONN);
    }
  }

  /** Completes the connection: ours starts afresh, and this time its SYN is heard. */
  void accept() {
    ours.disconnect();
    setTimeToLive(HIGHEST_TTL);
    Net.bind(ours.fd(), SockAddr.inet(ourAddress));
    Net.connect(ours.fd(), SockAddr.inet(theirAddress));
  }

  /** Returns whether the packets of {@link #accept} are still on their way through the kernel. */
  boolean isPending() {
    return ours.isConnecting() || (ours.isInUse() && theirs.isConnecting());
  }

  /** Ends the holding, and returns whether the two sockets are connected to each other. */
  boolean settle() {
    setDeaf(theirs, false);
    return ours.isInUse()
        && theirs.isInUse()
        && Net.hasPeer(theirs.fd(), theirs.formOf(ourAddress));
  }

  /** Resets ours, which acknowledges their SYN and so fails it with ECONNREFUSED. */
  void refuse() {
    setDeaf(theirs, false);
    ours.disconnect();
  }

  private void setTimeToLive(int hops) {
    Net.setOption(ours.fd(), Net.IPPROTO_IP, Net.IP_TTL, hops);
  }

  private static void setDeaf(Socket socket, boolean deaf) {
    Net.setOption(socket.fd(), Net.IPPROTO_IP, Net.IP_MINTTL, deaf ? HIGHEST_TTL : 0);
  }
}
