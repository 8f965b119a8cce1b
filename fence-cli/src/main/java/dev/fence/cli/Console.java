package dev.fence.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Our own output, in UTF-8 whatever the locale. Only what was asked for goes to standard output.
 */
final class Console {
  private Console() {}

  /** Prints the answer of a subcommand. A full disk must not pass for a written policy. */
  static void print(String text) {
    try {
      new FileOutputStream(FileDescriptor.out)
          .write((text.endsWith("\n") ? text : text + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw Exit.cannotWrite("standard output", e);
    }
  }

  /** Returns whether one of this process's descriptors leads to a terminal. */
  static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException notLinux) {
      return descriptor == 1 && hasConsole();
    }
  }

  /** From release 22 to 24 the JDK has a console even without a terminal. */
  @SuppressWarnings("SystemConsoleNull")
  private static boolean hasConsole() {
    int release = Runtime.version().feature();
    return (release < 22 || release > 24) && System.console() != null;
  }

  static void note(String message) {
    toError("fence: " + message + "\n");
  }

  static void toError(String text) {
    System.err.writeBytes(text.getBytes(UTF_8));
    System.err.flush();
  }

  /** Asks on standard error, and reads a line of standard input. Anything but yes is no. */
  static boolean confirm(String question) {
    toError("fence: " + question + " [y/N] ");
    StringBuilder answer = new StringBuilder();
    try {
      for (int c = System.in.read(); c != '\n'; c = System.in.read()) {
        if (c < 0) {
          toError("\n");
          break;
        }
        answer.append((char) c);
      }
    } catch (IOException noInput) {
      return false;
    }
    return answer.toString().strip().matches("(?i)y|yes");
  }

  static String quoted(String text) {
    return '"' + printable(text) + '"';
  }

  /** Replaces the characters with which a name could forge a line or steer the terminal. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]", "?");
  }
}
