package dev.fence.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.Sandbox;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What our caller meant the command to inherit. It is noted first of all, before this JVM opens
 * descriptors of its own. Only Linux shows it.
 */
final class Caller {
  private static final String OPEN_FILES = "dev.fence.openFiles";
  private static final String LIMIT_LABEL = "Max open files";

  /** From each inherited descriptor beyond the streams to what it leads to. */
  private static final Map<Integer, String> DESCRIPTORS = new TreeMap<>();

  private Caller() {}

  static void note() {
    System.setProperty("dev.fence.jobControl", "true");
    String[] numbers = new File("/proc/self/fd").list();
    if (numbers != null) {
      for (String number : numbers) {
        noteDescriptor(Integer.parseInt(number));
      }
      noteOpenFilesLimit();
    }
  }

  private static void noteDescriptor(int number) {
    try {
      Path link = Path.of("/proc/self/fd", Integer.toString(number));
      String target = Files.readSymbolicLink(link).toString();
      boolean ours = target.endsWith("/lib/modules") || isOurJar(link, target);
      if (number > 2 && !ours) {
        DESCRIPTORS.put(number, target);
      }
    } catch (IOException closedSince) {
      // It was the listing's own.
    }
  }

  private static boolean isOurJar(Path link, String target) throws IOException {
    return target.endsWith(".jar")
        && Files.isSameFile(link, Path.of(System.getProperty("java.class.path")));
  }

  /** A JVM raises its limit and forgets the old one. Unless a script has said, the parent tells. */
  private static void noteOpenFilesLimit() {
    if (System.getProperty(OPEN_FILES) != null) {
      return;
    }
    try {
      String parent =
          wordsAfter(Files.readString(Path.of("/proc/self/status"), ISO_8859_1), "\nPPid:")[0];
      String limits = Files.readString(Path.of("/proc", parent, "limits"), ISO_8859_1);
      String own = Files.readString(Path.of("/proc/self/limits"), ISO_8859_1);
      // With another hard limit, this process was given limits of its own before it became a JVM.
      if (wordsAfter(limits, LIMIT_LABEL)[1].equals(wordsAfter(own, LIMIT_LABEL)[1])) {
        System.setProperty(OPEN_FILES, wordsAfter(limits, LIMIT_LABEL)[0]);
      }
    } catch (IOException outOfSight) {
      // The command then has this JVM's limit.
    }
  }

  private static String[] wordsAfter(String text, String label) {
    return text.substring(text.indexOf(label) + label.length()).strip().split("\\s+", 3);
  }

  /**
   * Returns the inherited pipes, as of {@code <(...)} and make's jobserver, and those asked for.
   */
  static int[] descriptorsToKeep(List<String> asked) {
    List<Integer> kept = new ArrayList<>();
    for (Map.Entry<Integer, String> descriptor : DESCRIPTORS.entrySet()) {
      if (descriptor.getValue().startsWith("pipe:")) {
        kept.add(descriptor.getKey());
      }
    }
    for (String number : asked) {
      if (!number.matches("\\d{1,9}")) {
        throw Exit.invalid("--keep-fd", number, "give the number of a descriptor, such as 3");
      }
      int fd = Integer.parseInt(number);
      if (fd > 2 && !DESCRIPTORS.containsKey(fd) && new File("/proc/self/fd").exists()) {
        throw Exit.invalid(
            "--keep-fd", number, "it is not open; open it first, as with " + fd + "<FILE");
      }
      if (fd > 2) {
        kept.add(fd);
      }
    }
    int[] numbers = new int[kept.size()];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = kept.get(i);
    }
    return numbers;
  }

  /** From release 4.4, make's jobserver is a FIFO, which a sub-make opens by its name. */
  static void allowJobserver(Sandbox.Builder builder) {
    String option = "--jobserver-auth=fifo:";
    String flags = System.getenv().getOrDefault("MAKEFLAGS", "");
    if (flags.contains(option + "/")) {
      Path fifo = NativeText.path(wordsAfter(flags, option)[0]);
      if (Files.exists(fifo) && !Files.isRegularFile(fifo) && !Files.isDirectory(fifo)) {
        builder.allowWrite(fifo);
      }
    }
  }
}
