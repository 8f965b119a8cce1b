package dev.fence.linux;

import dev.fence.rules.file.FileRules;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shares the {@link GrantedFolders} among the commands of one sandbox. Making and removing them
 * outdates every plan, and takes longer than a launch. So once commands follow each other closely,
 * the folders stay until there is a pause or the sandbox is closed. Thread-safe.
 */
final class FolderKeeper implements AutoCloseable {
  private static final long PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private @Nullable GrantedFolders folders;
  private int commands;
  private long lastEnd = System.nanoTime() - PAUSE_NANOS;
  private boolean busy;
  private boolean awaitsPause;

  /** Has the folders in place until the result is closed. */
  synchronized AutoCloseable hold(FileRules files) {
    if (folders == null) {
      folders = new GrantedFolders(files);
    } else {
      folders.renew(files);
    }
    busy = System.nanoTime() - lastEnd < PAUSE_NANOS;
    commands++;
    return this::release;
  }

  private synchronized void release() {
    commands--;
    lastEnd = System.nanoTime();
    if (!busy || folders == null || !folders.madeAny()) {
      close();
    } else if (!awaitsPause) {
      // No daemon, so that a program which ends with its sandbox open leaves nothing behind.
      Thread remover = new Thread(null, this::closeAtPause, "fence-folders", 0, false);
      remover.setDaemon(false);
      remover.start();
      awaitsPause = true;
    }
  }

  private synchronized void closeAtPause() {
    try {
      for (long left; folders != null && (left = lastEnd + PAUSE_NANOS - System.nanoTime()) > 0; ) {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    awaitsPause = false;
    close();
  }

  /** Removes the folders that are empty, unless a command runs. */
  @Override
  public synchronized void close() {
    if (commands == 0 && folders != null) {
      folders.close();
      folders = null;
      notifyAll();
    }
  }
}
