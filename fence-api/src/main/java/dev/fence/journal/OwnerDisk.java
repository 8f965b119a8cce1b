package dev.fence.journal;

import dev.fence.spi.Disk;
import dev.fence.task.Cleanup;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A disk on which {@code chmod 000} hides nothing from the owner. When a call is refused, it gives
 * the owner's permissions to what is in the way, calls again, and takes them back.
 */
final class OwnerDisk implements Disk {
  private interface Call<T> {
    T make() throws IOException;
  }

  private interface Action {
    void make() throws IOException;
  }

  private final Disk disk;
  private final List<String> folders;

  /** Permissions are lifted only in these folders. */
  OwnerDisk(Disk disk, List<String> folders) {
    this.disk = disk;
    this.folders = folders;
  }

  private <T> T call(Call<T> call, String... needed) throws IOException {
    try {
      return call.make();
    } catch (AccessDeniedException refused) {
      try (Cleanup lifted = new Cleanup()) {
        for (String path : needed) {
          lift(path, lifted);
        }
        return call.make();
      }
    }
  }

  private void act(Action action, String... needed) throws IOException {
    call(
        () -> {
          action.make();
          return true;
        },
        needed);
  }

  private void lift(String path, Cleanup lifted) throws IOException {
    if (folders.stream().noneMatch(folder -> PathText.isWithin(path, folder))) {
      return;
    }
    if (path.length() > 1) {
      lift(PathText.parent(path), lifted);
    }
    Status status = disk.status(path);
    if (status == null || status.isSymlink()) {
      return;
    }
    int wanted = status.permissions() | (status.isFolder() ? 0700 : 0600);
    if (wanted != status.permissions()) {
      try {
        disk.setPermissions(path, wanted);
        lifted.add(() -> disk.setPermissions(path, status.permissions()));
      } catch (IOException notOurs) {
        // The second call will tell whether it mattered.
      }
    }
  }

  @Override
  public @Nullable Status status(String path) throws IOException {
    return call(() -> Optional.ofNullable(disk.status(path)), PathText.parent(path)).orElse(null);
  }

  @Override
  public Map<String, String> attributes(String path) throws IOException {
    return call(() -> disk.attributes(path), path);
  }

  @Override
  public List<String> list(String folder) throws IOException {
    return call(() -> disk.list(folder), folder);
  }

  @Override
  public InputStream read(String path) throws IOException {
    return call(() -> disk.read(path), path);
  }

  @Override
  public boolean mayBeOpenForWriting(String path) {
    return disk.mayBeOpenForWriting(path);
  }

  @Override
  public void copy(String from, String to) throws IOException {
    act(() -> disk.copy(from, to), from, to);
  }

  @Override
  public void cloneFolder(String from, String to) {
    disk.cloneFolder(from, to);
  }

  @Override
  public void link(String from, String to) throws IOException {
    act(() -> disk.link(from, to), PathText.parent(from), PathText.parent(to));
  }

  @Override
  public void create(String path, Status like) throws IOException {
    act(() -> disk.create(path, like), PathText.parent(path));
  }

  @Override
  public void remove(String path) throws IOException {
    act(() -> disk.remove(path), PathText.parent(path));
  }

  @Override
  public void setPermissions(String path, int permissions) throws IOException {
    act(() -> disk.setPermissions(path, permissions), PathText.parent(path));
  }

  @Override
  public void setOwner(String path, int owner, int group) throws IOException {
    act(() -> disk.setOwner(path, owner, group), PathText.parent(path));
  }

  @Override
  public void setModified(String path, long nanos) throws IOException {
    act(() -> disk.setModified(path, nanos), path);
  }

  @Override
  public void setAttribute(String path, String name, @Nullable String value) throws IOException {
    act(() -> disk.setAttribute(path, name, value), path);
  }
}
