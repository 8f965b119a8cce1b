package dev.fence.text;

import dev.fence.SandboxException;

/** Puts untrusted text into messages. */
public final class Text {
  private static final int MAX_SHOWN = 300;

  private Text() {}

  /** Escapes whatever could move a terminal's cursor, break a line or reorder text. */
  public static String printable(String text) {
    StringBuilder out = new StringBuilder(text.length());
    text.codePoints().forEach(c -> append(out, c));
    return out.toString();
  }

  private static void append(StringBuilder out, int c) {
    switch (Character.getType(c)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR -> {
        if (c == '\n') {
          out.append("\\n");
        } else if (c < 0x100 || PathText.isRawByte(c)) {
          out.append(String.format("\\x%02x", c & 0xff));
        } else {
          out.append(String.format("\\u%04x", c));
        }
      }
      default -> out.appendCodePoint(c);
    }
  }

  /** Returns the text printable and in quotes. */
  public static String quoted(String text) {
    return '"' + printable(text) + '"';
  }

  /** Returns the error for a malformed value: {@code Invalid <what> "<value>": <remedy>}. */
  public static SandboxException invalid(String what, String value, String remedy) {
    String shown = value.length() > MAX_SHOWN ? value.substring(0, MAX_SHOWN) + "..." : value;
    return new SandboxException(
        SandboxException.Reason.INVALID_INPUT,
        "Invalid " + what + " " + quoted(shown) + ": " + remedy);
  }
}
