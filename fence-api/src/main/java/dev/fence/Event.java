package dev.fence;

import dev.fence.config.json.RecordWriter;
import dev.fence.text.Text;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;

/** Something that a command did, as told to {@link Sandbox.Builder#onEvent}. Immutable. */
public final class Event {
  private static final int FORMAT_VERSION = 1;

  /** What happened. Later releases may add kinds. */
  public enum Kind {
    /** A command was submitted. The target is its command line. */
    STARTED,
    /** One of its processes was allowed to execute a program. The target is the command line. */
    EXEC,
    /** It created, changed or removed a file or folder. The target is the absolute path. */
    FILE_CHANGED,
    /** An attempt to reach a host is over. The target is {@code host:port}, or a refused name. */
    CONNECTION,
    /** It made a request to a host whose HTTP the sandbox reads. The target is the URL. */
    HTTP,
    /** It was refused something for the first time. The target is the {@link Violation}'s. */
    VIOLATION,
    /** The command's own process has ended. The target is its command line. */
    ENDED,
    /** The listeners were too slow. The target is the number of events that they missed. */
    DROPPED
  }

  /** People store these, so a component is never removed, renamed or retyped. */
  record Line(
      int formatVersion,
      String kind,
      long commandId,
      String time,
      String target,
      Map<String, ?> details) {}

  private final Kind kind;
  private final long commandId;
  private final Instant time = Instant.now();
  private final String target;
  private final Map<String, ?> details;

  Event(Kind kind, long commandId, String target, Map<String, ?> details) {
    this.kind = kind;
    this.commandId = commandId;
    this.target = target;
    this.details = details;
  }

  /** Returns what happened. */
  public Kind kind() {
    return kind;
  }

  /**
   * Returns the {@linkplain Result#commandId() id of the command} that caused it, itself or through
   * a background job, or 0 if no one command did.
   */
  public long commandId() {
    return commandId;
  }

  /** Returns when it happened. */
  public Instant time() {
    return time;
  }

  /**
   * Returns what it was about, in the form that its {@link Kind} gives. The command chose this
   * text, so it may hold control characters; {@link #toString()} escapes them.
   */
  public String target() {
    return target;
  }

  /**
   * Returns one line of JSON, with further {@code details} for each kind. Its {@code formatVersion}
   * is 1. Later releases may add keys and kinds to that version, and never remove or change one.
   */
  public String toJson() {
    return RecordWriter.writeLine(
        new Line(FORMAT_VERSION, nameOf(kind), commandId, time.toString(), target, details));
  }

  static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** Returns one printable line. */
  @Override
  public String toString() {
    return "#" + commandId + " " + kind + " " + Text.printable(target);
  }
}
