package dev.fence.journal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.spi.ChangeObserver;
import dev.fence.spi.ChangeObserver.FileChange;
import dev.fence.spi.ChangeObserver.Operation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Changes a small tree at random, and announces each change as the broker would. */
final class RandomChanges {
  interface Call {
    Object make() throws IOException;
  }

  private final Path root;
  private final Random random;

  RandomChanges(Path root, Random random) {
    this.root = root;
    this.random = random;
  }

  void make(int count, @Nullable ChangeObserver observer) throws IOException {
    for (int i = 0; i < count; i++) {
      Path path = place();
      Path other = place();
      boolean file = Files.isRegularFile(path, NOFOLLOW_LINKS);
      boolean absent = !Files.exists(path, NOFOLLOW_LINKS);
      int choice = random.nextInt(10);
      String text = "text " + random.nextInt(1000) + "\n";
      if (absent) {
        Call create =
            switch (choice) {
              case 0, 1, 2 -> () -> Files.createDirectory(path);
              case 3 -> () -> Files.createSymbolicLink(path, other.getFileName());
              default -> () -> Files.writeString(path, text);
            };
        call(observer, Operation.CREATE, path, null, create);
      } else if (choice < 2) {
        call(observer, Operation.REMOVE, path, null, () -> Files.deleteIfExists(path));
      } else if (choice < 5) {
        call(observer, Operation.RENAME, path, other, () -> Files.move(path, other, ATOMIC_MOVE));
      } else if (choice < 7 && file) {
        call(observer, Operation.WRITE, path, null, () -> Files.writeString(path, text));
      } else if (choice < 9 && file) {
        call(observer, Operation.LINK, path, other, () -> Files.createLink(other, path));
      } else if (!Files.isSymbolicLink(path)) {
        int mode = 0700 | random.nextInt(0100);
        Call chmod = () -> Files.setAttribute(path, "unix:mode", mode);
        call(observer, Operation.METADATA, path, null, chmod);
      }
    }
  }

  private Path place() throws IOException {
    try (Stream<Path> all = Files.walk(root)) {
      List<Path> folders = all.filter(p -> Files.isDirectory(p, NOFOLLOW_LINKS)).sorted().toList();
      return folders.get(random.nextInt(folders.size())).resolve("n" + random.nextInt(4));
    }
  }

  static void call(
      @Nullable ChangeObserver observer,
      Operation operation,
      Path path,
      @Nullable Path to,
      Call call) {
    FileChange change = new FileChange(operation, "" + path, to == null ? null : "" + to);
    if (observer != null) {
      assertThat(observer.before(change)).isNull();
    }
    boolean succeeded = true;
    try {
      var unused = call.make();
    } catch (IOException asACommandsCallMay) {
      succeeded = false;
    }
    if (observer != null) {
      observer.after(change, succeeded);
    }
  }

  /** Describes each path: its mode, time and contents, and the first name of the same file. */
  Map<String, String> describe() throws IOException {
    Map<String, String> tree = new TreeMap<>();
    Map<Object, Path> firstNames = new HashMap<>();
    try (Stream<Path> all = Files.walk(root)) {
      for (Path path : all.sorted().toList()) {
        Map<String, Object> status = Files.readAttributes(path, "unix:*", NOFOLLOW_LINKS);
        String holds = "";
        // The JDK sets a symlink's time only to the microsecond.
        TimeUnit unit = Files.isSymbolicLink(path) ? TimeUnit.MILLISECONDS : TimeUnit.NANOSECONDS;
        if (Files.isSymbolicLink(path)) {
          holds = Files.readSymbolicLink(path).toString();
        } else if (Files.isRegularFile(path)) {
          holds = Files.readString(path) + firstNames.computeIfAbsent(status.get("ino"), i -> path);
        }
        long time = ((FileTime) status.get("lastModifiedTime")).to(unit);
        tree.put(path.toString(), status.get("mode") + " " + time + " " + holds);
      }
    }
    return tree;
  }
}
