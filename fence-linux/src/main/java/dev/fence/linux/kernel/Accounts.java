package dev.fence.linux.kernel;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.util.Arrays;
import java.util.stream.Collectors;

/** Asks the host's name service about this user, and answers with lines for its files. */
public final class Accounts {
  /** A group's record lists its members. */
  private static final int RECORD_BYTES = 1 << 18;

  private static final int STRUCT_BYTES = 64;

  static {
    Native.register(Accounts.class, Platform.C_LIBRARY_NAME);
  }

  private Accounts() {}

  private static native int geteuid();

  private static native int getegid();

  private static native int getpwuid_r(
      int id, Pointer struct, Pointer text, long size, long[] found);

  private static native int getgrgid_r(
      int id, Pointer struct, Pointer text, long size, long[] found);

  /** Returns the user's line for /etc/passwd, or nothing if the user has no name. */
  public static String userLine() {
    try (Memory user = new Memory(STRUCT_BYTES + RECORD_BYTES)) {
      long[] found = {0};
      getpwuid_r(geteuid(), user, user.share(STRUCT_BYTES), RECORD_BYTES, found);
      return found[0] == 0
          ? ""
          : line(
              text(user, 0),
              "x",
              "" + Integer.toUnsignedLong(user.getInt(16)),
              "" + Integer.toUnsignedLong(user.getInt(20)),
              text(user, 24),
              text(user, 32),
              text(user, 40));
    }
  }

  /** Returns the line of the user's own group for /etc/group, or nothing if that has no name. */
  public static String groupLine() {
    try (Memory group = new Memory(STRUCT_BYTES + RECORD_BYTES)) {
      long[] found = {0};
      getgrgid_r(getegid(), group, group.share(STRUCT_BYTES), RECORD_BYTES, found);
      return found[0] == 0
          ? ""
          : line(text(group, 0), "x", "" + Integer.toUnsignedLong(getegid()), "");
    }
  }

  private static String text(Pointer struct, int offset) {
    Pointer field = struct.getPointer(offset);
    return field == null ? "" : field.getString(0, "UTF-8");
  }

  private static String line(String... fields) {
    return Arrays.stream(fields)
        .map(field -> field.replaceAll("[:\n]", " "))
        .collect(Collectors.joining(":", "", "\n"));
  }
}
