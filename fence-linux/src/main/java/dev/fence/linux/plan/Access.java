package dev.fence.linux.plan;

/** What the kernel lets a command do in a part of the file system. In rising order. */
public enum Access {
  NONE,
  READ,
  WRITE;

  boolean exceeds(Access other) {
    return compareTo(other) > 0;
  }
}
