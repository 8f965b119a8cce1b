package dev.fence.linux.limits;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.kernel.Sys;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * How much space a command has added, by inode. Thread-safe.
 *
 * <p>Writes through descriptors are never trapped, so files are measured. A file that may still
 * grow is held by a descriptor of ours, which follows it through renames and removal.
 */
final class WrittenFiles implements AutoCloseable {
  /** How many files are held although the command was not seen to have them open. */
  private static final int MOST_HELD = 256;

  /** What a new entry costs at the least, so that empty files cannot use up the inodes. */
  private static final long ENTRY_BYTES = 512;

  /** File times come from a clock that lags by up to a tick. */
  private static final long CLOCK_LAG_MILLIS = 20;

  private record FileId(long device, long inode, long born) {
    static FileId of(Fs.Status status) {
      return new FileId(status.device(), status.inode(), status.born());
    }
  }

  private static final class Account {
    final FileId id;
    final long baseline;
    final long least;
    boolean inMemory;

    /** False for a memfd, which is on no file system that anyone can fill. */
    boolean onDisk = true;

    boolean removed;
    long charged;
    int handle = -1;

    Account(FileId id, long baseline, long least) {
      this.id = id;
      this.baseline = baseline;
      this.least = least;
    }
  }

  private final Supplier<Set<Integer>> processes;
  private final long startNanos =
      TimeUnit.MILLISECONDS.toNanos(System.currentTimeMillis() - CLOCK_LAG_MILLIS);
  private final Map<FileId, Account> accounts = new HashMap<>();

  /** The least recently used comes first. */
  private final Set<Account> held = new LinkedHashSet<>();

  private final Set<String> expected = new HashSet<>();
  private final Set<Long> measuredWhole = new HashSet<>();
  private int measureAt = 2 * MOST_HELD;
  private long disk;
  private long memory;
  private boolean closed;

  WrittenFiles(Supplier<Set<Integer>> processes) {
    this.processes = processes;
  }

  /** Leaves out a file system that is the command's alone, since it is measured as a whole. */
  synchronized void leaveOut(String fileSystem) {
    Fs.Status status = Fs.status(fileSystem);
    if (status != null) {
      measuredWhole.add(status.device());
    }
  }

  /** Notes what is at a path, if anything, before the command changes it. */
  synchronized void changing(String path) {
    track(path, Fs.O_NOFOLLOW, false);
  }

  /** Notes where a change will put something. The command may end before we hear the outcome. */
  synchronized void expect(String path) {
    expected.add(path);
  }

  /** Notes that an expected change has failed. */
  synchronized void unchanged(String path) {
    expected.remove(path);
  }

  /** Notes what a change has put at a path. */
  synchronized void changed(String path) {
    expected.remove(path);
    track(path, Fs.O_NOFOLLOW, true);
    if (held.size() >= measureAt) {
      measure(processes.get());
    }
  }

  private @Nullable Account track(String path, int flags, boolean isNew) {
    int handle = closed ? -1 : Fs.open(path, Fs.O_PATH | flags);
    if (handle < 0) {
      return null;
    }
    Fs.Status status = Fs.status(handle);
    if (measuredWhole.contains(status.device())) {
      Sys.close(handle);
      return null;
    }
    Account account =
        accounts.computeIfAbsent(
            FileId.of(status),
            id -> isNew ? new Account(id, 0, ENTRY_BYTES) : new Account(id, status.allocated(), 0));
    Sys.close(account.handle);
    account.handle = handle;
    account.inMemory = Fs.isInMemory(Fs.pathOf(handle));
    held.remove(account);
    held.add(account);
    return account;
  }

  /** Measures the files that may have changed, and lets go of those that no longer can. */
  synchronized void measure(Set<Integer> living) {
    if (living.isEmpty()) {
      expected.forEach(path -> track(path, Fs.O_NOFOLLOW, true));
    }
    Set<Account> open = new HashSet<>();
    living.forEach(process -> findOpen("/proc/" + process + "/fd/", open));
    for (Account account : held) {
      Fs.Status status = Fs.status(account.handle);
      account.removed = status.links() == 0;
      charge(account, Math.max(account.least, status.allocated() - account.baseline));
    }
    boolean doubt = held.stream().anyMatch(account -> account.removed && !open.contains(account));
    Set<Long> mapped = doubt ? Mapping.removedInodes(living) : Set.of();
    int surplus = held.size() - open.size() - MOST_HELD;
    for (Iterator<Account> each = held.iterator(); each.hasNext(); ) {
      Account account = each.next();
      boolean inUse = open.contains(account) || mapped.contains(account.id.inode);
      if (!inUse && (account.removed || surplus > 0)) {
        surplus--;
        each.remove();
        release(account);
      }
    }
    measureAt = held.size() + MOST_HELD;
  }

  private void findOpen(String descriptors, Set<Account> open) {
    for (String number : Fs.list(descriptors)) {
      String path = descriptors + number;
      Fs.Status status = Fs.status(path);
      if (status == null || !status.isFile()) {
        continue;
      }
      Account account = accounts.get(FileId.of(status));
      if (account != null ? account.handle < 0 : isNewAndNameless(status)) {
        boolean memfd =
            String.valueOf(Fs.readLink(Fs.AT_FDCWD, path).target()).startsWith("/memfd:");
        account = track(path, 0, status.links() == 0);
        if (account != null && memfd && account.charged == 0 && account.inMemory) {
          account.onDisk = false;
        }
      }
      if (account != null) {
        open.add(account);
      }
    }
  }

  /** A memfd or an O_TMPFILE, which no call that names a path announces. */
  private boolean isNewAndNameless(Fs.Status status) {
    return status.links() == 0 && (status.born() == 0 || status.born() >= startNanos);
  }

  private void charge(Account account, long bytes) {
    long growth = bytes - account.charged;
    account.charged = bytes;
    disk += account.onDisk ? growth : 0;
    memory += account.inMemory ? growth : 0;
  }

  private void release(Account account) {
    Sys.close(account.handle);
    account.handle = -1;
    if (account.removed) {
      charge(account, 0);
      accounts.remove(account.id);
    }
  }

  /** Returns the bytes added to file systems, as last measured. */
  synchronized long disk() {
    return disk;
  }

  /** Returns the bytes added to files that live in memory, as last measured. */
  synchronized long memory() {
    return memory;
  }

  /** Returns the inodes of the files in {@link #memory} that a process may have mapped. */
  synchronized Set<Long> inodesInMemory() {
    Set<Long> inodes = new HashSet<>();
    for (Account account : accounts.values()) {
      if (account.inMemory) {
        inodes.add(account.id.inode);
      }
    }
    return inodes;
  }

  @Override
  public synchronized void close() {
    closed = true;
    held.forEach(account -> Sys.close(account.handle));
    held.clear();
  }
}
