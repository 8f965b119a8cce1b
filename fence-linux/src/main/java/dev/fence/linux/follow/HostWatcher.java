package dev.fence.linux.follow;

import dev.fence.linux.kernel.Arena;
import dev.fence.linux.kernel.Errno;
import dev.fence.linux.kernel.EventLoop;
import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.Proc;
import dev.fence.linux.kernel.Sys;
import dev.fence.linux.kernel.Syscall;
import dev.fence.linux.launcher.LauncherJob;
import dev.fence.task.Log;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Waits until an entry may have come or gone in some folders of the host. For one thread. */
final class HostWatcher implements AutoCloseable {
  private static final Log LOG = Log.of(HostWatcher.class);

  /** Nothing tells of what another machine changes on a shared disk. */
  private static final long LOOK_ANYWAY_MILLIS = 500;

  private static final long LOOK_UNWATCHED_MILLIS = 20;

  /** The room for the folders' names among the watching process's arguments. */
  private static final int MAX_CHARACTERS = 12 << 10;

  private final int stop;
  private Map<String, Fs.Status> watched = Map.of();
  private int connection = -1;
  private int pid;
  private boolean allNamed;
  private boolean complete;
  private boolean answerDue;

  /** Takes a descriptor that ends every wait once it is readable. */
  HostWatcher(int stop) {
    this.stop = stop;
  }

  /** Waits for a change since the last call returned. It may return without one. */
  void await(Collection<String> folders) {
    Map<String, Fs.Status> now = new HashMap<>();
    boolean same = true;
    for (String folder : folders) {
      Fs.Status status = Fs.linkStatus(folder);
      if (status != null && status.isFolder()) {
        now.put(folder, status);
        same &= status.isSameAs(watched.get(folder));
      }
    }
    if (!same || now.size() != watched.size()) {
      watched = now;
      start();
    } else if (!answerDue && connection >= 0) {
      answerDue = true;
      try (Arena arena = Arena.open()) {
        Sys.call(Syscall.SENDTO, connection, arena.longs(1), 1, Net.MSG_NOSIGNAL);
      }
    }
    long millis = complete ? LOOK_ANYWAY_MILLIS : LOOK_UNWATCHED_MILLIS;
    if (EventLoop.poll(new int[] {connection, stop}, TimeUnit.MILLISECONDS.toNanos(millis))[0]
        != 0) {
      receive();
    }
  }

  private void start() {
    close();
    List<String> arguments = new ArrayList<>(List.of("watch"));
    int room = MAX_CHARACTERS;
    for (String folder : watched.keySet()) {
      room -= folder.length() + Long.BYTES;
      if (room > 0) {
        arguments.add(folder);
      }
    }
    allNamed = room > 0;
    try {
      int[] ends = Net.pair(Net.SOCK_SEQPACKET);
      connection = ends[0];
      try {
        pid = LauncherJob.start(arguments, ends[1]);
      } finally {
        Sys.close(ends[1]);
      }
      answerDue = true;
    } catch (Errno e) {
      LOG.debug("The host's folders are polled, since no process could watch them", e);
      close();
    }
  }

  private void receive() {
    answerDue = false;
    try (Arena arena = Arena.open()) {
      long answer = arena.longs(0);
      if (Sys.call(Syscall.READ, connection, answer, 1, 0) == 1) {
        complete = allNamed && arena.getLong(answer) != 0;
      } else {
        close();
      }
    }
  }

  @Override
  public void close() {
    if (pid != 0) {
      Proc.signal(pid, Proc.SIGKILL);
      LauncherJob.await(pid);
    }
    Sys.close(connection);
    pid = 0;
    connection = -1;
    complete = false;
  }
}
