package dev.fence.spi;

import dev.fence.Violation;
import dev.fence.policy.Verdict;

/**
 * One refused act, as a backend reports it.
 *
 * @param target in the form that the kind documents
 * @param pid 0 if unknown
 * @param process empty if unknown
 * @param harmless whether the backend knows it for noise; the API knows the noisy file names
 */
public record Refusal(
    Violation.Kind kind,
    String operation,
    String target,
    Verdict verdict,
    long pid,
    String process,
    boolean harmless) {

  /** The operation of a refusal that comes from a change on the host, and not from a call. */
  public static final String FOLLOW = "follow";

  /** Returns a refusal of an unknown process. */
  public static Refusal of(Violation.Kind kind, String operation, String target, Verdict verdict) {
    return new Refusal(kind, operation, target, verdict, 0, "", false);
  }

  /** Returns this refusal with its process. */
  public Refusal by(long pid, String process) {
    return new Refusal(kind, operation, target, verdict, pid, process, harmless);
  }

  /** Returns this refusal marked as noise. */
  public Refusal asNoise() {
    return new Refusal(kind, operation, target, verdict, pid, process, true);
  }
}
