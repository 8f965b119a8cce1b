package dev.fence.linux.supervisor.socket;

import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import dev.fence.policy.Verdict;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A datagram's control messages, made fit for us to send. We may be root, so only those pass that
 * take no privilege and cannot steer the packet off loopback.
 */
final class ControlMessages implements AutoCloseable {
  private static final int HEADER = 16;
  private static final int SCM_MAX_FD = 253;
  private static final int IP_TOS = 1;
  private static final int IP_PKTINFO = 8;
  private static final int IPV6_FLOWINFO = 11;
  private static final int IPV6_PKTINFO = 50;
  private static final int IPV6_HOPLIMIT = 52;
  private static final int IPV6_DONTFRAG = 62;
  private static final int IPV6_TCLASS = 67;
  private static final int UDP_SEGMENT = 103;
  private static final int SO_TIMESTAMPING = 37;
  private static final int SCM_TXTIME = 61;
  private static final int SO_TIMESTAMPING_NEW = 65;

  private static final Map<Integer, Set<Integer>> HARMLESS_FOR_UDP =
      Map.of(
          Net.IPPROTO_IP, Set.of(IP_TOS, Net.IP_TTL, IP_PKTINFO),
          Net.IPPROTO_IPV6,
              Set.of(IPV6_FLOWINFO, IPV6_PKTINFO, IPV6_HOPLIMIT, IPV6_DONTFRAG, IPV6_TCLASS),
          Net.IPPROTO_UDP, Set.of(UDP_SEGMENT),
          Net.SOL_SOCKET, Set.of(SO_TIMESTAMPING, SCM_TXTIME, SO_TIMESTAMPING_NEW));

  private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
  private final List<Integer> copies = new ArrayList<>();
  private final TrappedCall call;
  private final boolean copiesDescriptors;

  ControlMessages(TrappedCall call, boolean copiesDescriptors) {
    this.call = call;
    this.copiesDescriptors = copiesDescriptors;
  }

  /** Returns the messages to send. The descriptors in them stay open until this is closed. */
  byte[] translate(ByteBuffer all, Socket socket) {
    for (int at = 0; at + HEADER <= all.limit(); ) {
      long length = all.getLong(at);
      if (length < HEADER || length > all.limit() - at) {
        throw new Errno(Errno.EINVAL);
      }
      ByteBuffer one = all.slice(at, (int) length).order(all.order());
      int padded = ((int) length + 7) & -8;
      if (passes(one, socket)) {
        byte[] bytes = new byte[padded];
        one.get(0, bytes, 0, (int) length);
        kept.writeBytes(bytes);
      }
      at += padded;
    }
    return kept.toByteArray();
  }

  private boolean passes(ByteBuffer message, Socket socket) {
    int level = message.getInt(8);
    int type = message.getInt(12);
    boolean rights = level == Net.SOL_SOCKET && type == Net.SCM_RIGHTS;
    if (level == Net.SOL_SOCKET && type == Net.SCM_CREDENTIALS) {
      return false; // Root could claim any. The kernel gives ours to a receiver that asks.
    }
    if (!socket.isInet()) {
      if (rights) {
        replaceDescriptors(message);
      } else if (level == Net.SOL_SOCKET) {
        throw new Errno(Errno.EINVAL);
      }
      return rights;
    }
    if (rights || !HARMLESS_FOR_UDP.containsKey(level)) {
      return false; // UDP ignores these.
    }
    if (!HARMLESS_FOR_UDP.getOrDefault(level, Set.of()).contains(type)) {
      throw new Errno(Errno.EPERM);
    }
    if (level == Net.IPPROTO_IP && type == IP_PKTINFO) {
      requireLoopback(message, HEADER);
    } else if (level == Net.IPPROTO_IPV6 && type == IPV6_PKTINFO) {
      requireLoopback(message, HEADER + 16);
    }
    return true;
  }

  private static void requireLoopback(ByteBuffer message, int indexAt) {
    if (message.limit() < indexAt + Integer.BYTES) {
      throw new Errno(Errno.EINVAL);
    }
    if (message.getInt(indexAt) != 0 && message.getInt(indexAt) != Net.LOOPBACK_IFINDEX) {
      throw new Errno(Errno.ENODEV);
    }
  }

  private void replaceDescriptors(ByteBuffer message) {
    for (int at = HEADER; at + Integer.BYTES <= message.limit(); at += Integer.BYTES) {
      if (!copiesDescriptors) {
        Verdict verdict =
            Verdict.forbid(
                "this host (pidfd_getfd is refused, so a datagram cannot carry a descriptor)",
                "pass it over a stream socket or a socketpair, or give the container SYS_PTRACE");
        call.refuse(Violation.Kind.FAILURE, "call", "sendmsg", verdict, Errno.EPERM);
        throw new Errno(Errno.EPERM);
      }
      if (copies.size() >= SCM_MAX_FD) {
        throw new Errno(Errno.EINVAL);
      }
      int copy = Errno.check(Proc.copyDescriptor(call.process(), message.getInt(at)));
      copies.add(copy);
      message.putInt(at, copy);
    }
  }

  @Override
  public void close() {
    copies.forEach(Sys::close);
  }
}
