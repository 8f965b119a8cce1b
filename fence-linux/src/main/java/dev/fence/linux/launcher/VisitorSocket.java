package dev.fence.linux.launcher;

import dev.fence.linux.kernel.Entropy;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.linux.kernel.Sys;
import dev.fence.spi.Visitor;
import dev.fence.task.Background;
import java.util.List;
import java.util.function.Function;

/**
 * Where a session's command line asks for its command.
 *
 * <p>Neither the program nor the socket has a file that a command could replace: the one is the
 * sealed launcher, and the other has an abstract name. That name is no secret, so each visitor is
 * checked.
 */
public final class VisitorSocket {
  private final String name = "fence-session-" + Long.toHexString(Entropy.next());
  private final Function<Visitor, Visitor.Started> starter;

  public VisitorSocket(Function<Visitor, Visitor.Started> starter) {
    this.starter = starter;
  }

  /** Returns a new listener, whose connections are for {@link #admit}. */
  public int listen() {
    return Net.serve(Net.SOCK_SEQPACKET, SockAddr.unix("\0" + name));
  }

  /** Returns the words that make the launcher a visitor. */
  public List<String> prefix() {
    return List.of(
        LauncherFile.path(), "enter", Long.toString(ProcessHandle.current().pid()), name);
  }

  /** Takes ownership of a connection, and serves it in the background. */
  public void admit(int connection) {
    if (isOutside(Net.option(connection, Net.SOL_SOCKET, Net.SO_PEERCRED))) {
      Background.run(() -> new Visit(connection).serve(starter));
    } else {
      Sys.close(connection);
    }
  }

  /**
   * A confined process has a seccomp filter more than this JVM. If its supervisor connected on its
   * behalf, the peer is a JVM and not the launcher.
   */
  private static boolean isOutside(int peer) {
    Fs.Status program = Fs.status("/proc/" + peer + "/exe");
    String theirs = Fs.read("/proc/" + peer + "/status");
    String ours = Fs.read("/proc/self/status");
    return program != null
        && program.isSameAs(Fs.status(LauncherFile.path()))
        && user(theirs).equals(user(ours))
        && Proc.number(theirs, "Seccomp_filters:") <= Proc.number(ours, "Seccomp_filters:");
  }

  private static String user(String status) {
    return Proc.field(status, "Uid:", "");
  }
}
