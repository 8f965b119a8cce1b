package dev.fence.linux.plan;

import dev.fence.linux.kernel.Landlock;
import dev.fence.policy.Key;
import dev.fence.rules.Rules;
import org.jspecify.annotations.Nullable;

/**
 * What a backend has to work with on this host.
 *
 * @param bubblewrap the path of bwrap, or null to use no namespaces
 * @param ownNetwork whether the launcher can make the network namespace, and so bind port 53
 * @param landlockAbi 0 if there is no Landlock
 * @param listener whether a seccomp listener can be had
 * @param copiesDescriptors whether pidfd_getfd works
 */
public record HostCapabilities(
    @Nullable String bubblewrap,
    boolean ownNetwork,
    int landlockAbi,
    boolean listener,
    boolean copiesDescriptors,
    boolean root) {

  /** Returns whether the command has namespaces of its own. */
  public boolean namespaces() {
    return bubblewrap != null;
  }

  /** Returns whether programs inside may make namespaces and mounts. */
  public boolean nests(Rules rules) {
    return namespaces() && rules.settings().flag(Key.ALLOW_NESTED_SANDBOXES);
  }

  /**
   * Returns whether Landlock is applied. Under bubblewrap it closes what a read-only mount leaves
   * open (FIFOs, inherited files), unless it would forbid nested mounts or moves between folders.
   */
  public boolean usesLandlock(Rules rules) {
    return !namespaces() || (landlockAbi >= Landlock.ABI_REFER && !nests(rules));
  }

  /** Returns whether the kernel refuses the command's own UDP to an outside address. */
  public boolean holdsUdp() {
    return namespaces() || landlockAbi >= Landlock.ABI_UDP;
  }

  /** Returns whether the kernel keeps the command itself from every outside Unix socket. */
  public boolean holdsUnixSockets(Rules rules) {
    // Abstract names are scoped only if the command makes its sockets itself.
    return landlockAbi >= Landlock.ABI_UNIX
        && usesLandlock(rules)
        && (namespaces() || copiesDescriptors);
  }
}
