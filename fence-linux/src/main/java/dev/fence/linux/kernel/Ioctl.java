package dev.fence.linux.kernel;

import java.util.List;

/** The ioctl requests that the sandbox treats specially. */
public final class Ioctl {
  public static final int TIOCSTI = 0x5412;
  public static final int TIOCLINUX = 0x541c;
  public static final int FIOSETOWN = 0x8901;
  public static final int SIOCSPGRP = 0x8902;

  /**
   * Those that change a file through a descriptor that is open only for reading: FS_IOC_SETFLAGS,
   * FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, EXT4_IOC_SETVERSION, FS_IOC_ENABLE_VERITY and
   * FS_IOC_SET_ENCRYPTION_POLICY.
   */
  public static final List<Integer> FILE_ATTRIBUTES =
      List.of(0x40086602, 0x401c5820, 0x40087602, 0x40086604, 0x40806685, 0x800c6613);

  private Ioctl() {}
}
