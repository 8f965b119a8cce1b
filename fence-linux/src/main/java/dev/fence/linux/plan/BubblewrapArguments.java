package dev.fence.linux.plan;

import static java.util.Objects.requireNonNull;

import dev.fence.linux.kernel.Fs;
import dev.fence.rules.file.Devices;
import dev.fence.rules.file.PathRule;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Builds bubblewrap's argv from a boundary. */
public final class BubblewrapArguments {
  private final List<String> args = new ArrayList<>();
  private final List<String> sealLast = new ArrayList<>();
  private final FileBoundary boundary;
  private final AccessTree tree;

  private BubblewrapArguments(FileBoundary boundary) {
    this.boundary = boundary;
    this.tree = boundary.tree;
  }

  /** Returns the argv, up to where the program to run is appended. */
  public static List<String> of(
      HostCapabilities host, FileBoundary boundary, Devices devices, String directory) {
    BubblewrapArguments out = new BubblewrapArguments(boundary);
    out.add(requireNonNull(host.bubblewrap()), "--unshare-pid", "--as-pid-1", "--unshare-ipc");
    if (!host.ownNetwork()) {
      out.add("--unshare-net");
    }
    if (host.root()) {
      out.add("--cap-add", "ALL"); // The launcher needs some for a moment, and drops them itself.
    }
    out.mount("/");
    out.add("--proc", "/proc");
    if (boundary.tree.at("/sys") == Access.WRITE) {
      out.add("--ro-bind-try", "/sys", "/sys");
    }
    out.devices(devices);
    boundary.tree.below("/").keySet().forEach(out::mount);
    out.showHidden(directory);
    out.sealLast.forEach(path -> out.add("--remount-ro", path));
    out.add("--chdir", "/", "--");
    return out.args;
  }

  private void add(String... words) {
    args.addAll(List.of(words));
  }

  private void devices(Devices devices) {
    if (devices.host()) {
      add("--dev-bind", "/dev", "/dev");
      return;
    }
    add("--dev", "/dev");
    if (Fs.status("/proc/sys/fs/mqueue") != null) {
      add("--mqueue", "/dev/mqueue");
    }
    deviceFiles(devices).forEach(device -> add("--dev-bind-try", device, device));
    sealLast.add("/dev");
  }

  /** Returns the host's files for the devices that are allowed beyond the minimal ones. */
  static Set<String> deviceFiles(Devices devices) {
    Set<String> found = new TreeSet<>();
    for (PathRule rule : devices.allowed()) {
      if (rule.glob() == null) {
        found.add(rule.base());
      } else {
        Fs.list(rule.base()).forEach(name -> found.add(PathText.child(rule.base(), name)));
      }
    }
    found.removeIf(path -> !Devices.governs(path) || !devices.isListed(path));
    found.removeIf(path -> path.equals("/dev/ptmx") || PathText.isWithin(path, "/dev/pts"));
    return found;
  }

  private void mount(String path) {
    if (boundary.isPrivate(path)) {
      add("--perms", "1777", "--tmpfs", path);
      return;
    }
    switch (tree.at(path)) {
      case WRITE -> {
        add("--bind-try", path, path);
        pinFoldersIn(path);
      }
      case READ -> add("--ro-bind", path, path);
      case NONE -> hide(path);
    }
  }

  private void hide(String path) {
    if (!FileBoundary.isFolder(path)) {
      add("--ro-bind", Masks.FILE, path);
      return;
    }
    if (!path.equals("/")) {
      add("--perms", "0111", "--tmpfs", path);
    }
    sealLast.add(path);
  }

  /**
   * Keeps the folders between a writable root and a protected path from being renamed. The kernel
   * refuses that for any mount point, even a covered one. Left uncovered, the mounts would make
   * moves into those folders fail as crossing devices.
   */
  private void pinFoldersIn(String root) {
    Set<String> folders = new TreeSet<>();
    for (String path : tree.below(root).keySet()) {
      if (tree.pointOf(PathText.parent(path)).equals(root) && !root.equals("/")) {
        for (String at = PathText.parent(path); !at.equals(root); at = PathText.parent(at)) {
          folders.add(at);
        }
      }
    }
    if (!folders.isEmpty() && !boundary.isShared(root)) {
      folders.forEach(folder -> add("--bind", folder, folder));
      add("--bind", root, root);
    }
  }

  /**
   * Recreates the symlinks that lead to granted paths, and the directory, where they are hidden.
   */
  private void showHidden(String directory) {
    boundary.links.forEach(
        (link, target) -> {
          if (isHidden(link)) {
            add("--symlink", target, link);
          }
        });
    if (isHidden(directory)) {
      add("--dir", directory);
    }
  }

  private boolean isHidden(String path) {
    return tree.at(path) == Access.NONE
        && !Devices.governs(path)
        && !PathText.isWithin(path, "/proc");
  }
}
