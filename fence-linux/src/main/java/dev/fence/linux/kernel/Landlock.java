package dev.fence.linux.kernel;

/** Landlock's access rights, and the ABI version that brought each. */
public final class Landlock {
  public static final long EXECUTE = 1;
  public static final long WRITE_FILE = 1 << 1;
  public static final long READ_FILE = 1 << 2;
  public static final long READ_DIR = 1 << 3;

  /** REMOVE_DIR to MAKE_SYM. */
  public static final long REMOVE_AND_MAKE = 0x1ff0;

  public static final long MAKE_BLOCK = 1 << 11;
  public static final long REFER = 1 << 13;
  public static final long TRUNCATE = 1 << 14;
  public static final long RESOLVE_UNIX = 1 << 16;
  public static final long NET_TCP = 0x3;
  public static final long NET_UDP = 0xc;
  public static final long SCOPE_ABSTRACT_UNIX_SOCKET = 1;
  public static final long SCOPE_SIGNAL = 2;

  public static final int ABI_REFER = 2;
  public static final int ABI_TRUNCATE = 3;
  public static final int ABI_TCP = 4;
  public static final int ABI_SCOPES = 6;
  public static final int ABI_UNIX = 9;
  public static final int ABI_UDP = 10;

  private static final int CREATE_RULESET_VERSION = 1;

  private Landlock() {}

  /** Returns the kernel's ABI version, or the negated errno. */
  public static int abi() {
    return (int) Sys.call(Syscall.LANDLOCK_CREATE_RULESET, 0, 0, CREATE_RULESET_VERSION, 0);
  }

  /** Returns the rights if an ABI has them, and none otherwise. */
  public static long since(int introduced, int abi, long rights) {
    return abi >= introduced ? rights : 0;
  }
}
