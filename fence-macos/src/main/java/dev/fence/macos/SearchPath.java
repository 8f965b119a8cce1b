package dev.fence.macos;

import dev.fence.text.PathText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A command's PATH, and the scripts that stand in front of programs on it. */
final class SearchPath {
  private static final String DEFAULT = "/usr/local/bin:/usr/bin:/bin";

  private final String folders;
  private final String directory;

  /** Takes the command's variables, and the directory at which relative folders start. */
  SearchPath(Map<String, String> variables, String directory) {
    this.folders = variables.getOrDefault("PATH", DEFAULT);
    this.directory = directory;
  }

  /** Returns the absolute path of the program that a name leads to. */
  Optional<String> find(String name) {
    return Stream.of(folders.split(":", -1))
        .map(folder -> (folder.startsWith("/") ? folder : directory + "/" + folder) + "/" + name)
        .filter(path -> Files.isExecutable(PathText.toPath(path)))
        .filter(path -> Files.isRegularFile(PathText.toPath(path)))
        .findFirst();
  }

  /** Returns the value of PATH with a folder put first. */
  String after(String folder) {
    return folder + ":" + folders;
  }

  static void writeScript(String path, String lines) throws IOException {
    Path script = PathText.toPath(path);
    Files.write(script, PathText.encode("#!/bin/sh\n" + lines + "\n"));
    Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("r-x------"));
  }

  static String shellWord(String text) {
    return "'" + text.replace("'", "'\\''") + "'";
  }
}
