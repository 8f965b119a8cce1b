package dev.fence.linux.network;

import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.process.TrappedCall;
import java.net.Inet4Address;
import java.net.InetSocketAddress;

/**
 * Our own descriptor for a socket of the command. What is done to it is done to the command's, and
 * no other thread can swap it for another in the meantime.
 */
public record Socket(int fd, long inode, int family, int type) implements AutoCloseable {

  /** Takes ownership of a descriptor. */
  static Socket of(int fd) {
    return new Socket(
        fd,
        Fs.status(fd).inode(),
        Net.option(fd, Net.SOL_SOCKET, Net.SO_DOMAIN),
        Net.option(fd, Net.SOL_SOCKET, Net.SO_TYPE));
  }

  Socket duplicate() {
    return new Socket(Fs.duplicate(fd, 0), inode, family, type);
  }

  public boolean isInet() {
    return family == Net.AF_INET || family == Net.AF_INET6;
  }

  public boolean isDatagram() {
    return type == Net.SOCK_DGRAM;
  }

  public boolean isBlocking() {
    return (Sys.call(Syscall.FCNTL, fd, Fs.F_GETFL) & Fs.O_NONBLOCK) == 0;
  }

  public boolean isOnlyIpv6() {
    return family == Net.AF_INET6 && Net.option(fd, Net.IPPROTO_IPV6, Net.IPV6_V6ONLY) == 1;
  }

  /** Returns whether a TCP socket is connecting, connected or listening. */
  public boolean isInUse() {
    return tcpState() != Net.TCP_CLOSE;
  }

  boolean isConnecting() {
    int state = tcpState();
    return state == Net.TCP_SYN_SENT || state == Net.TCP_SYN_RECV;
  }

  private int tcpState() {
    return Net.option(fd, Net.IPPROTO_TCP, Net.TCP_INFO) & 0xff;
  }

  /** Asks a TCP socket that is in use how it is doing. If it has become free, this is refused. */
  public long connectAgain() {
    return connect(SockAddr.inet(family, new InetSocketAddress(SockAddr.LOOPBACK, 0)));
  }

  /** Returns the error that an earlier connect left, or 0, and clears it. */
  public int takeError() {
    return Net.option(fd, Net.SOL_SOCKET, Net.SO_ERROR);
  }

  /** Makes a TCP socket unconnected, with no error. */
  public void disconnect() {
    Net.connect(fd, new SockAddr(new byte[16]));
    var unused = takeError();
  }

  public InetSocketAddress localAddress() {
    return Net.localAddress(fd).toInet();
  }

  /** Returns an address in this socket's form, letting an unbound IPv6 socket reach IPv4. */
  public SockAddr formOf(InetSocketAddress address) {
    if (family == Net.AF_INET6 && address.getAddress() instanceof Inet4Address) {
      Net.setOption(fd, Net.IPPROTO_IPV6, Net.IPV6_V6ONLY, 0);
    }
    return SockAddr.inet(family, address);
  }

  /** Connects without blocking this thread, and returns what the command's call should. */
  public long connect(SockAddr address) {
    long flags = Sys.call(Syscall.FCNTL, fd, Fs.F_GETFL);
    boolean blocking = (flags & Fs.O_NONBLOCK) == 0;
    if (blocking) {
      Sys.call(Syscall.FCNTL, fd, Fs.F_SETFL, flags | Fs.O_NONBLOCK, 0);
    }
    int result = Net.connect(fd, address);
    boolean begun = result == -Errno.EINPROGRESS;
    if (begun) {
      result = Net.connect(fd, address); // On loopback the outcome is usually known by now.
    }
    if (blocking) {
      Sys.call(Syscall.FCNTL, fd, Fs.F_SETFL, flags, 0);
    }
    if (blocking && (result == -Errno.EALREADY || result == -Errno.EAGAIN)) {
      return TrappedCall.RETRY;
    }
    return begun && result == -Errno.EALREADY ? -Errno.EINPROGRESS : result;
  }

  @Override
  public void close() {
    Sys.close(fd);
  }
}
