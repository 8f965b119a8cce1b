package dev.fence.linux.network;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The ports on which the command listens. Thread-safe.
 *
 * <p>A port that the command has given up may pass to a service of the host, so each socket is
 * watched by epoll, which forgets a closed one without keeping it open as a copy would.
 */
public final class OwnPorts implements AutoCloseable {
  private static final int EPOLL_CTL_ADD = 1;
  private static final int EPOLL_CTL_MOD = 3;
  private static final int EPOLLONESHOT = 1 << 30;
  private static final Pattern WATCHED = Pattern.compile(" ino:([0-9a-f]+) sdev:");

  /**
   * A socket that takes connections or datagrams.
   *
   * @param asked the address that the command asked for
   * @param actual the one that it was given
   */
  public record Entry(
      boolean tcp, InetSocketAddress asked, InetSocketAddress actual, boolean v4, boolean v6) {
    public boolean accepts(InetAddress address) {
      return asked.getAddress().isAnyLocalAddress()
          ? (address instanceof Inet4Address ? v4 : v6)
          : asked.getAddress().equals(address);
    }

    /** Returns where to connect so as to reach it by an address that it accepts. */
    public InetSocketAddress route(InetAddress address) {
      if (!actual.getAddress().isAnyLocalAddress()) {
        return actual;
      }
      InetAddress loopback =
          address instanceof Inet4Address ? SockAddr.LOOPBACK : SockAddr.LOOPBACK6;
      return new InetSocketAddress(
          address.isLoopbackAddress() ? address : loopback, actual.getPort());
    }
  }

  private final Map<Integer, Entry> byInode = new HashMap<>();
  private final BitSet everListened = new BitSet();
  private int epoll = -1;
  private int pruneAt = 64;

  public synchronized void add(Socket socket, InetSocketAddress asked) {
    if (epoll < 0) {
      epoll = Errno.check(Sys.call(Syscall.EPOLL_CREATE1, Fs.O_CLOEXEC, 0));
    }
    if (byInode.size() > pruneAt) {
      prune();
      pruneAt = Math.max(pruneAt, 2 * byInode.size());
    }
    if (!socket.isDatagram()) {
      everListened.set(asked.getPort());
    }
    int id = (int) socket.inode();
    try (Arena arena = Arena.open()) {
      // struct epoll_event is packed on x86-64 only. With the id twice, both find it at offset 8.
      long event = arena.longs(Arena.pair(EPOLLONESHOT, id), id);
      if (Sys.call(Syscall.EPOLL_CTL, epoll, EPOLL_CTL_ADD, socket.fd(), event) == -Errno.EEXIST) {
        Sys.call(Syscall.EPOLL_CTL, epoll, EPOLL_CTL_MOD, socket.fd(), event);
      }
    }
    boolean v6 = socket.family() == Net.AF_INET6;
    byInode.put(
        id,
        new Entry(!socket.isDatagram(), asked, socket.localAddress(), !socket.isOnlyIpv6(), v6));
  }

  public synchronized boolean everListenedOn(int port) {
    return everListened.get(port);
  }

  public synchronized boolean knows(Socket socket) {
    return byInode.containsKey((int) socket.inode());
  }

  /** Returns the live sockets on a port, by the number that was asked for or that was given. */
  public synchronized List<Entry> on(boolean tcp, int port) {
    Predicate<Entry> wanted =
        e -> e.tcp == tcp && (e.asked.getPort() == port || e.actual.getPort() == port);
    if (byInode.values().stream().noneMatch(wanted)) {
      return List.of();
    }
    prune();
    return byInode.values().stream().filter(wanted).toList();
  }

  private void prune() {
    Set<Integer> open = new HashSet<>();
    Matcher watched = WATCHED.matcher(Fs.read("/proc/self/fdinfo/" + epoll));
    while (watched.find()) {
      open.add((int) Long.parseUnsignedLong(watched.group(1), 16));
    }
    byInode.keySet().retainAll(open);
    try (Arena arena = Arena.open()) {
      long event = arena.buffer(16);
      // A listener that was shut down stays open, but hangs up.
      while (Sys.call(Syscall.EPOLL_PWAIT, epoll, event, 1, 0) == 1) {
        byInode.computeIfPresent(arena.getInt(event + 8), (id, entry) -> entry.tcp ? null : entry);
      }
    }
  }

  @Override
  public synchronized void close() {
    byInode.clear();
    Sys.close(epoll);
    epoll = -1;
  }
}
