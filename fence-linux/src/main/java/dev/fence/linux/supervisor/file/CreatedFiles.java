package dev.fence.linux.supervisor.file;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.process.TrappedCall;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which files the command created, by identity: a name may pass to someone else's file.
 *
 * <p>The supervisor sees a call only before it happens. So a file is first expected, and identified
 * when the supervisor next has a turn, before any other call can have moved it.
 */
public final class CreatedFiles {
  private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(5);

  private record Identity(long device, long inode, long born) {
    static Identity of(Fs.Status status) {
      return new Identity(status.device(), status.inode(), status.born());
    }
  }

  private record Expected(String path, String reach, int thread, long since) {}

  private final List<Expected> expected = new ArrayList<>();
  private final Map<Identity, String> known = new HashMap<>();
  private int pruneAt = 1024;

  /** Notes that a call is about to create a file where there is none. */
  public void expect(TrappedCall call, ResolvedPath place) {
    call.revalidate();
    expected.add(new Expected(place.path(), place.reach(), call.thread, System.nanoTime()));
  }

  /** Identifies the expected files. A thread that makes a new call has finished its last one. */
  public void settle(int callingThread) {
    if (!expected.isEmpty()) {
      expected.removeIf(file -> identify(file) || file.thread == callingThread || isOverdue(file));
    }
  }

  private static boolean isOverdue(Expected file) {
    return System.nanoTime() - file.since > PATIENCE_NANOS;
  }

  private boolean identify(Expected file) {
    Fs.Status status = Fs.linkStatus(file.reach);
    if (status == null) {
      return false;
    }
    // If the call failed, what is here now is somebody else's, made later.
    long expectedAt =
        TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis())
            - (System.nanoTime() - file.since);
    if (status.born() - expectedAt < PATIENCE_NANOS) {
      known.put(Identity.of(status), file.path);
    }
    return true;
  }

  public boolean contains(Fs.@Nullable Status status) {
    return status != null && known.containsKey(Identity.of(status));
  }

  /** Returns the host paths that still hold the files created there. */
  List<String> survivors() {
    settle(0);
    return known.values().stream()
        .distinct()
        .filter(path -> contains(Fs.linkStatus(path)))
        .toList();
  }

  /** Forgets the files that have left their host paths, once there are many. */
  void prune() {
    if (known.size() > pruneAt) {
      known.values().removeIf(path -> Fs.linkStatus(path) == null);
      pruneAt = Math.max(pruneAt, 2 * known.size());
    }
  }
}
