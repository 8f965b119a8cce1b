package dev.fence.linux.supervisor.socket;

import dev.fence.Protection;
import dev.fence.Violation;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.network.Socket;
import dev.fence.linux.process.TrappedCall;
import dev.fence.linux.supervisor.file.CreatedFiles;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.spi.Refusal;
import dev.fence.text.PathText;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntToLongFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Lets a command reach the Unix sockets that it bound and those that the policy allows. */
public final class UnixSockets {
  /** Services that resolve names for their clients, and so would get past the host rules. */
  private static final List<String> RESOLVERS =
      List.of("/run/nscd", "/var/run/nscd", "/run/systemd/resolve", "/run/avahi-daemon");

  /** Services that the C library tries by itself, and does without. */
  private static final List<String> ROUTINE =
      List.of(
          "/run/systemd/userdb",
          "/run/systemd/journal",
          "/dev/log",
          "/var/lib/sss/pipes",
          "/run/systemd/machine");

  private static final Verdict OWN = Verdict.allow("the command's own");

  private final Rules rules;
  private final @Nullable Rules audited;
  private final boolean namespaces;
  private final CreatedFiles bound;
  private final Set<String> abstractNames;

  /** Takes the record of the sockets that the broker has bound to a path for the command. */
  public UnixSockets(
      Rules rules,
      @Nullable Rules audited,
      boolean namespaces,
      CreatedFiles bound,
      Set<String> abstractNames) {
    this.abstractNames = abstractNames;
    this.rules = rules;
    this.audited = audited;
    this.namespaces = namespaces;
    this.bound = bound;
  }

  static boolean isPath(SockAddr address) {
    String name = address.toUnix();
    return !name.isEmpty() && name.charAt(0) != '\0';
  }

  long bindAbstract(Socket socket, SockAddr address) {
    if (address.family() != Net.AF_UNIX) {
      return -Errno.EINVAL;
    }
    int result = Net.bind(socket.fd(), address);
    if (result == 0 && !namespaces) {
      abstractNames.add(Net.localAddress(socket.fd()).toUnix());
    }
    return result;
  }

  long connect(TrappedCall call, Socket socket, SockAddr address) {
    return deliver(call, "connect", address, socket::connect);
  }

  private long deliver(
      TrappedCall call, String operation, SockAddr address, ToLongFunction<SockAddr> act) {
    if (!isPath(address)) {
      long checked = checkAbstract(call, operation, address.toUnix());
      return checked == TrappedCall.PROCEED ? act.applyAsLong(address) : checked;
    }
    return reach(call, operation, file -> act.applyAsLong(SockAddr.unix(Fs.pathOf(file))));
  }

  /**
   * Judges the socket that the broker found at the call's path, and if allowed acts on that one.
   */
  private long reach(TrappedCall call, String operation, IntToLongFunction act) {
    TrappedCall.Target target = call.target();
    // A socket that the private temp space hides is still the host's to allow.
    boolean hidden = target.file() < 0;
    int file =
        hidden ? Errno.check(Fs.open(target.path(), Fs.O_PATH | Fs.O_NOFOLLOW)) : target.file();
    try {
      String opened =
          hidden
              ? Objects.requireNonNullElse(Fs.readLink(Fs.AT_FDCWD, Fs.pathOf(file)).target(), "")
              : target.path();
      long checked =
          checkPath(call, operation, opened, Fs.status(file), opened.equals(target.path()));
      return checked == TrappedCall.PROCEED ? act.applyAsLong(file) : checked;
    } finally {
      Sys.close(hidden ? file : -1);
    }
  }

  /** Judges a datagram's address, and has the sender send it to the socket that was judged. */
  long send(TrappedCall call, SockAddr address, ToLongFunction<SockAddr> sender) {
    return deliver(call, "send", address, sender);
  }

  private long checkPath(
      TrappedCall call, String operation, String path, Fs.Status file, boolean nameIsSound) {
    Verdict verdict =
        bound.contains(file) || !rules.wants(Protection.UNIX_SOCKETS)
            ? OWN
            : rules.files().checkSocket(path);
    if (verdict.equals(OWN)) {
      return TrappedCall.PROCEED;
    }
    if (isAmong(path, RESOLVERS) && !verdict.rule().startsWith("allowUnixSocket")) {
      return -Errno.ECONNREFUSED;
    }
    if (verdict.allowed()) {
      Verdict real = audited == null ? verdict : audited.files().checkSocket(path);
      if (!real.allowed() && file.isSocket()) {
        call.report(refusal(operation, path, real));
      }
      return nameIsSound ? TrappedCall.PROCEED : -Errno.EACCES;
    }
    // A mount that hides a socket is no socket, but the attempt is still worth reporting.
    Fs.Status onHost = Fs.status(path);
    if (!file.isSocket() && (onHost == null || !onHost.isSocket())) {
      return -Errno.ECONNREFUSED;
    }
    call.report(refusal(operation, path, verdict));
    return -Errno.EACCES;
  }

  private static Refusal refusal(String operation, String path, Verdict verdict) {
    Refusal refusal = Refusal.of(Violation.Kind.SOCKET, operation, path, verdict);
    return isAmong(path, ROUTINE) ? refusal.asNoise() : refusal;
  }

  private long checkAbstract(TrappedCall call, String operation, String name) {
    if (name.isEmpty()) {
      return -Errno.EINVAL;
    }
    boolean own = abstractNames.contains(name);
    if (own || !rules.wants(Protection.UNIX_SOCKETS)) {
      return TrappedCall.PROCEED;
    }
    // A network namespace has abstract names of its own. Then this only reports a miss.
    String shown = "@" + name.substring(1).replace('\0', '@');
    boolean onHost = Fs.read("/proc/self/net/unix").contains(" " + shown + "\n");
    if (!onHost || (namespaces && Fs.read(call.proc("net/unix")).contains(" " + shown + "\n"))) {
      return namespaces ? TrappedCall.PROCEED : -Errno.ECONNREFUSED;
    }
    Verdict verdict =
        Verdict.forbid(
            "default (no outside sockets)", "use a socket that has a path, and allow that");
    return call.refuse(Violation.Kind.SOCKET, operation, shown, verdict, Errno.EACCES);
  }

  private static boolean isAmong(String path, List<String> folders) {
    return folders.stream().anyMatch(folder -> PathText.isWithin(path, folder));
  }
}
