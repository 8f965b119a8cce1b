package dev.fence;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.util.function.Consumer;

/** Cuts output into lines as it comes. A command that never ends a line takes bounded memory. */
final class LineSplitter {
  private static final int LONGEST_LINE = 1 << 20;

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final Consumer<String> listener;

  LineSplitter(Consumer<String> listener) {
    this.listener = listener;
  }

  void add(byte[] bytes, int length) {
    for (int i = 0; i < length; i++) {
      if (bytes[i] == '\n') {
        String text = line.toString(UTF_8);
        line.reset();
        listener.accept(text.endsWith("\r") ? text.substring(0, text.length() - 1) : text);
        continue;
      }
      if (line.size() == LONGEST_LINE) {
        byte[] piece = line.toByteArray();
        int whole = CapturedOutput.wholeCharacters(piece);
        line.reset();
        line.write(piece, whole, piece.length - whole);
        listener.accept(new String(piece, 0, whole, UTF_8));
      }
      line.write(bytes[i]);
    }
  }

  /** Gives out a last line that has no end. */
  void finish() {
    if (line.size() > 0) {
      add(new byte[] {'\n'}, 1);
    }
  }
}
