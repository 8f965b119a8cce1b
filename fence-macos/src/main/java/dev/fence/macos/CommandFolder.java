package dev.fence.macos;

import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The private folders of one command, and the words that identify it.
 *
 * @param root the real path of the user's temp folder
 * @param id random, and short: the path of a socket has room for 103 bytes
 * @param tempId the same, or the id of the session whose temp folder it uses
 */
record CommandFolder(String root, String id, String tempId) {
  private static final String PREFIX = "fence.";
  private static final String OWN = ".own";
  private static final int ID_LENGTH = 10;
  private static final Pattern ANY_NAME =
      Pattern.compile("fence\\.[0-9a-f]{" + ID_LENGTH + "}(\\.own)?");
  private static final SecureRandom RANDOM = new SecureRandom();

  CommandFolder(String root, String id) {
    this(root, id, id);
  }

  /** Returns the folders for one command of the session that has these. */
  CommandFolder forCommand() {
    return new CommandFolder(root, in(root).id, tempId);
  }

  static CommandFolder in(String root) {
    return new CommandFolder(root, HexFormat.of().toHexDigits(RANDOM.nextLong(), ID_LENGTH));
  }

  static boolean isScratch(String folder) {
    return ANY_NAME.matcher(PathText.name(folder)).matches();
  }

  /** Returns the folder that the command may write. */
  String temp() {
    return PathText.child(root, PREFIX + tempId);
  }

  /** Returns the folder for what the command must not change. */
  String own() {
    return PathText.child(root, PREFIX + id + OWN);
  }

  String programs() {
    return own() + "/bin";
  }

  String controlSocket() {
    return own() + "/control";
  }

  /** Returns what marks the command's denials in the system log. */
  String tag() {
    return "fence:" + id;
  }

  /**
   * Matches these folders for all commands, of any JVM. One that could replace another's control
   * socket could have any program started unconfined.
   */
  List<Filter> ofEveryCommand() {
    String name = GlobTranslator.WIDE.plain(PREFIX) + "[0-9A-Fa-f]".repeat(ID_LENGTH);
    return PathFilters.from(
        List.of(root),
        "/" + name + "(" + GlobTranslator.WIDE.plain(OWN) + ")?" + GlobTranslator.AND_BELOW);
  }

  /** Returns the folders that begin and end with the command. */
  List<String> made() {
    return id.equals(tempId) ? List.of(temp(), own()) : List.of(own());
  }

  void create() throws IOException {
    for (String folder : Stream.concat(made().stream(), Stream.of(programs())).toList()) {
      Files.createDirectory(
          PathText.toPath(folder),
          PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }
  }

  /** Removes what the launcher has not, as when it never started. */
  void remove() {
    if (made().stream().map(PathText::toPath).anyMatch(Files::exists)) {
      Tools.output(
          Stream.concat(Stream.of("/bin/rm", "-rf"), made().stream()).toArray(String[]::new));
    }
  }
}
