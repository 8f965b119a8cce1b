package dev.fence.spi;

import dev.fence.Enforcement;
import dev.fence.Protection;
import dev.fence.SandboxException;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * How a backend holds one protection.
 *
 * @param level null if it cannot
 * @param detail what holds it; or else the rule concerned, the cause and the remedy
 */
public record ProtectionStatus(Enforcement.@Nullable Level level, String detail) {
  /** A limit that the policy does not set. */
  public static final ProtectionStatus NOT_REQUESTED =
      new ProtectionStatus(Enforcement.Level.NOT_REQUESTED, "no limit set");

  /** Held by the kernel. */
  public static ProtectionStatus kernel(String detail) {
    return new ProtectionStatus(Enforcement.Level.KERNEL, detail);
  }

  /** Held by checks from outside. */
  public static ProtectionStatus supervised(String detail) {
    return new ProtectionStatus(Enforcement.Level.SUPERVISED, detail);
  }

  /** Not held: unless it is waived, nothing starts. */
  public static ProtectionStatus impossible(String why) {
    return new ProtectionStatus(null, why);
  }

  /** Returns the error for protections that are neither held nor waived. */
  public static SandboxException cannotEnforce(String backend, Map<Protection, String> missing) {
    StringBuilder message =
        new StringBuilder("The " + backend + " backend cannot enforce this policy here:");
    missing.forEach((protection, why) -> message.append("\n  " + protection + ": " + why));
    String names = missing.keySet().stream().map(Enum::name).collect(Collectors.joining(", "));
    message.append("\nRemove the cause, or run without those protections: waive(" + names + ")");
    return new SandboxException(SandboxException.Reason.UNSUPPORTED, message.toString());
  }
}
