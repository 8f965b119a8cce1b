package dev.fence.linux.kernel;

import dev.fence.text.PathText;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The entries of a folder apart from its symlinks, as one reading of it gives them.
 *
 * @param inodes the inode of each name
 */
public record Listing(Fs.Status folder, Map<String, Long> inodes) {
  private static final int BUFFER_SIZE = 16 << 10;
  private static final int LENGTH_OFFSET = 16;
  private static final int NAME_OFFSET = 19;
  private static final int DT_LNK = 10;

  /** Lists a folder. Returns null if that fails, or if it has more entries than a limit. */
  public static @Nullable Listing of(String path, int limit) {
    int fd = Fs.open(path + "/", Fs.O_RDONLY | Fs.O_NONBLOCK);
    if (fd < 0) {
      return null;
    }
    try (Arena arena = Arena.open()) {
      Listing listing = new Listing(Fs.status(fd), new HashMap<>());
      long buffer = arena.buffer(BUFFER_SIZE);
      long size;
      while ((size = Sys.call(Syscall.GETDENTS64, fd, buffer, BUFFER_SIZE, 0)) > 0) {
        listing.add(arena, buffer, buffer + size);
        if (listing.inodes.size() > limit) {
          return null;
        }
      }
      return size < 0 ? null : listing;
    } finally {
      Sys.close(fd);
    }
  }

  private void add(Arena arena, long start, long end) {
    long at = start;
    while (at < end) {
      int lengthAndType = arena.getInt(at + LENGTH_OFFSET);
      int length = lengthAndType & 0xffff;
      long text = at + NAME_OFFSET;
      String name = PathText.decode(arena.getBytes(text, arena.stringLength(text, length)));
      if ((lengthAndType >> 16 & 0xff) != DT_LNK && !name.equals(".") && !name.equals("..")) {
        inodes.put(name, arena.getLong(at));
      }
      at += length;
    }
  }
}
