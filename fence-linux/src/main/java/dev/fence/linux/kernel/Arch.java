package dev.fence.linux.kernel;

import org.jspecify.annotations.Nullable;

/** The supported processors. Both are 64-bit and little-endian. */
public enum Arch {
  X86_64(0xc000003e),
  AARCH64(0xc00000b7);

  /** This JVM's, or null if it is none of these. */
  public static final @Nullable Arch HOST =
      switch (System.getProperty("os.arch")) {
        case "amd64", "x86_64" -> X86_64;
        case "aarch64" -> AARCH64;
        default -> null;
      };

  /** The AUDIT_ARCH value by which seccomp names it. */
  public final int audit;

  Arch(int audit) {
    this.audit = audit;
  }
}
