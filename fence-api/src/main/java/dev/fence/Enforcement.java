package dev.fence;

import static java.util.Objects.requireNonNull;

import java.util.Map;

/** How a sandbox holds each {@link Protection} on this host. Immutable. */
public final class Enforcement {
  /** How firmly a protection is held. Later releases may add levels. */
  public enum Level {
    /** The kernel refuses the act, whatever the command does. */
    KERNEL,
    /**
     * Checked from outside as the command runs. The detail says if a program could race the check.
     */
    SUPERVISED,
    /** Checked for the command line given, before it starts, and not for what it starts. */
    BEFORE_LAUNCH,
    /** Given up through {@link Sandbox.Builder#waive}. */
    WAIVED,
    /** The policy sets no such limit. */
    NOT_REQUESTED
  }

  private final String backend;
  private final Map<Protection, Level> levels;
  private final Map<Protection, String> details;

  Enforcement(String backend, Map<Protection, Level> levels, Map<Protection, String> details) {
    this.backend = backend;
    this.levels = levels;
    this.details = details;
  }

  /** Returns the name of the backend in use, such as {@code bubblewrap}. */
  public String backend() {
    return backend;
  }

  /** Returns how firmly a protection is held. */
  public Level level(Protection protection) {
    return requireNonNull(levels.get(protection));
  }

  /** Returns a line for people on what holds a protection. Its wording may change. */
  public String detail(Protection protection) {
    return requireNonNull(details.get(protection));
  }

  /** Returns a table for people, with a line per protection. */
  @Override
  public String toString() {
    StringBuilder table = new StringBuilder("backend: " + backend);
    for (Protection protection : Protection.values()) {
      table.append(
          String.format("%n%-18s %-14s %s", protection, level(protection), detail(protection)));
    }
    return table.toString();
  }
}
