package dev.fence.testkit.wire;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.opentest4j.AssertionFailedError;
import org.opentest4j.ValueWrapper;

/** A throwable as plain data: types, message, compared values, cause, suppressed ones, frames. */
public final class Failures {
  private static final int MAX_THROWABLES = 200;
  private static final int MAX_FRAMES = 1024;

  /** Of one text. With three bytes to a character, all texts together fit in a message. */
  private static final int MAX_CHARACTERS = 1 << 20;

  private final Message.Builder message;
  private final Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private int charactersLeft = 4 * MAX_CHARACTERS;
  private int framesLeft = 30 * MAX_FRAMES;

  private Failures(Message.Builder message) {
    this.message = message;
  }

  /** Adds a throwable, or its absence, to a message. */
  public static Message.Builder write(Message.Builder message, @Nullable Throwable failure) {
    new Failures(message).add(failure);
    return message;
  }

  /** Reads a throwable, or its absence. */
  public static @Nullable Throwable read(Message message) {
    return read(message, new int[] {MAX_THROWABLES});
  }

  private void add(@Nullable Throwable failure) {
    if (failure == null || seen.size() == MAX_THROWABLES || !seen.add(failure)) {
      message.flag(false);
      return;
    }
    List<String> types = new ArrayList<>();
    for (Class<?> type = failure.getClass(); type != Object.class; type = type.getSuperclass()) {
      types.add(type.getName());
    }
    message.flag(true).texts(types).optionalText(clipped(messageOf(failure)));
    if (failure instanceof AssertionFailedError e && e.isExpectedDefined() && e.isActualDefined()) {
      message.flag(true);
      add(e.getExpected());
      add(e.getActual());
    } else {
      message.flag(false);
    }
    add(failure.getCause());
    Throwable[] suppressed = failure.getSuppressed();
    message.number(suppressed.length);
    for (Throwable each : suppressed) {
      add(each);
    }
    add(failure.getStackTrace());
  }

  private void add(ValueWrapper value) {
    message.optionalText(value.getType() == null ? null : value.getType().getName());
    message.optionalText(clipped(value.getStringRepresentation()));
  }

  private void add(StackTraceElement[] frames) {
    int count = Math.min(frames.length, Math.min(MAX_FRAMES, framesLeft));
    framesLeft -= count;
    message.number(count);
    for (StackTraceElement frame : List.of(frames).subList(0, count)) {
      message.optionalText(frame.getModuleName()).text(frame.getClassName());
      message.text(frame.getMethodName()).optionalText(frame.getFileName());
      message.number(frame.getLineNumber());
    }
  }

  private static @Nullable String messageOf(Throwable failure) {
    try {
      return failure.getMessage();
    } catch (RuntimeException e) {
      return "(getMessage() threw " + e.getClass().getName() + ")";
    }
  }

  private @Nullable String clipped(@Nullable String text) {
    if (text == null) {
      return null;
    }
    int kept = Math.min(text.length(), Math.min(MAX_CHARACTERS, charactersLeft));
    charactersLeft -= kept;
    return kept == text.length()
        ? text
        : text.substring(0, kept) + "... (" + (text.length() - kept) + " more characters)";
  }

  private static @Nullable Throwable read(Message message, int[] throwablesLeft) {
    if (!message.flag()) {
      return null;
    }
    if (throwablesLeft[0]-- == 0) {
      throw new IllegalArgumentException("a failure holds too many others");
    }
    List<String> types = message.texts();
    String text = message.optionalText();
    List<ValueWrapper> compared =
        message.flag() ? List.of(readValue(message), readValue(message)) : List.of();
    Throwable cause = read(message, throwablesLeft);
    List<Throwable> suppressed = new ArrayList<>();
    for (int left = message.number(); left > 0; left--) {
      Throwable each = read(message, throwablesLeft);
      if (each != null) {
        suppressed.add(each);
      }
    }
    Throwable failure = new Replica(types, text, compared, cause, suppressed).build();
    failure.setStackTrace(readFrames(message));
    return failure;
  }

  private static ValueWrapper readValue(Message message) {
    String type = message.optionalText();
    String text = String.valueOf(message.optionalText());
    return type == null ? ValueWrapper.create(null) : ValueWrapper.create(parse(type, text), text);
  }

  private static Object parse(String type, String text) {
    try {
      return switch (type) {
        case "java.lang.Boolean" -> Boolean.valueOf(text);
        case "java.lang.Byte" -> Byte.valueOf(text);
        case "java.lang.Short" -> Short.valueOf(text);
        case "java.lang.Integer" -> Integer.valueOf(text);
        case "java.lang.Long" -> Long.valueOf(text);
        case "java.lang.Float" -> Float.valueOf(text);
        case "java.lang.Double" -> Double.valueOf(text);
        case "java.lang.Character" -> text.length() == 1 ? (Object) text.charAt(0) : text;
        default -> text;
      };
    } catch (NumberFormatException customRepresentation) {
      return text;
    }
  }

  private static StackTraceElement[] readFrames(Message message) {
    List<StackTraceElement> frames = new ArrayList<>();
    for (int left = message.number(); left > 0; left--) {
      frames.add(
          new StackTraceElement(
              null,
              message.optionalText(),
              null,
              message.text(),
              message.text(),
              message.optionalText(),
              message.number()));
    }
    return frames.toArray(StackTraceElement[]::new);
  }
}
