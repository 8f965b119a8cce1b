package dev.fence.linux.kernel;

import java.util.List;

/** The ioctl requests that the sandbox treats specially. */
public final class Ioctl {
  public static final int TIOCSTI = 0x5412;
  public static final int TIOCLINUX = 0x541c;
  public static final int TIOCGPGRP = 0x540f;
  public static final int TCGETS = 0x5401;
  public static final int FIONREAD = 0x541b;
  public static final int TIOCGPTPEER = 0x5441;
  public static final int FIOSETOWN = 0x8901;
  public static final int SIOCSPGRP = 0x8902;

  /**
   * Those that change a file through a descriptor that is open only for reading: FS_IOC_SETFLAGS,
   * FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, EXT4_IOC_SETVERSION, FS_IOC_ENABLE_VERITY and
   * FS_IOC_SET_ENCRYPTION_POLICY.
   */
  public static final List<Integer> FILE_ATTRIBUTES =
      List.of(0x40086602, 0x401c5820, 0x40087602, 0x40086604, 0x40806685, 0x800c6613);

  /** The bits of a request that are left without its direction and the size of its argument. */
  public static final int KIND_AND_NUMBER = 0xffff;

  /**
   * Those that make, remove or change a subvolume, in {@link #KIND_AND_NUMBER}. They pass no check
   * of paths, and a snapshot is a copy of hidden files under other names. For btrfs they are
   * SNAP_CREATE, SUBVOL_CREATE and SNAP_DESTROY with their V2, SUBVOL_SETFLAGS and
   * SET_RECEIVED_SUBVOL. For bcachefs they are SUBVOLUME_CREATE and SUBVOLUME_DESTROY.
   */
  public static final List<Integer> SUBVOLUMES =
      List.of(0x9401, 0x940e, 0x940f, 0x9417, 0x9418, 0x943f, 0x941a, 0x9425, 0xbc10, 0xbc11);

  private Ioctl() {}
}
