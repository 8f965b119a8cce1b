package dev.fence.macos;

import dev.fence.task.Log;
import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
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
  private static final Log LOG = Log.of(CommandFolder.class);
  private static final String PREFIX = "fence.";
  private static final String OWN = ".own";
  private static final String TOOL_CACHE = "xcrun_db";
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

  /** Returns the user's folders for temp files, for caches and for other data. */
  List<String> roots() {
    String user = PathText.parent(root);
    return List.of(root, PathText.child(user, "C"), PathText.child(user, "0"));
  }

  /**
   * Returns {@link #temp} and its namesakes in the other roots, which macOS moves along with it.
   */
  List<String> writable() {
    return roots().stream().map(folder -> PathText.child(folder, PREFIX + tempId)).toList();
  }

  /** Returns the command's copy of the file in which {@code xcrun} notes where each tool is. */
  String toolCache() {
    return PathText.child(writable().get(1), TOOL_CACHE);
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

  /** Returns where the {@link CommandShims} ask. */
  String shimSocket() {
    return own() + "/ask";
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
        roots(),
        "/" + name + "(" + GlobTranslator.WIDE.plain(OWN) + ")?" + GlobTranslator.AND_BELOW);
  }

  /** Returns the folders that begin and end with the command. */
  List<String> made() {
    return id.equals(tempId)
        ? Stream.concat(writable().stream(), Stream.of(own())).toList()
        : List.of(own());
  }

  void create() throws IOException {
    createPrivate(own());
    createPrivate(programs());
    if (id.equals(tempId)) {
      createPrivate(temp());
      createCaches();
    }
  }

  /**
   * Folders that macOS makes on demand can never be removed. Without the tool cache, each first
   * /usr/bin/git takes seconds; it is copied, since it decides what the host's tools run.
   */
  private void createCaches() {
    try {
      for (String folder : writable().subList(1, writable().size())) {
        createPrivate(folder);
      }
      Path tools = PathText.toPath(PathText.child(root, TOOL_CACHE));
      if (Files.isRegularFile(tools, LinkOption.NOFOLLOW_LINKS)) {
        Files.copy(tools, PathText.toPath(toolCache()), LinkOption.NOFOLLOW_LINKS);
      }
    } catch (IOException mostProgramsDoWithout) {
      LOG.debug("The command's cache folders could not be made", mostProgramsDoWithout);
    }
  }

  private static void createPrivate(String folder) throws IOException {
    Files.createDirectory(
        PathText.toPath(folder),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** Removes what the launcher has not, as when it never started. */
  void remove() {
    if (made().stream().map(PathText::toPath).anyMatch(Files::exists)) {
      Tools.output(
          Stream.concat(Stream.of("/bin/rm", "-rf"), made().stream()).toArray(String[]::new));
    }
  }
}
