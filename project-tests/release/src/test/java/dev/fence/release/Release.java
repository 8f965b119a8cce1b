package dev.fence.release;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A released commit, and the folder of lists and files that were recorded from it. */
record Release(String commit) {
  /** Names {@link #all} as the source of a parameterized test. */
  static final String ALL = "dev.fence.release.Release#all";

  static final Path COMMITS = Path.of("project-tests/release/releases/commits.txt");

  /** Returns the releases, oldest first. */
  static List<Release> all() throws IOException {
    return entries(COMMITS).stream().map(Release::new).toList();
  }

  Path folder() {
    return COMMITS.resolveSibling(toString());
  }

  Path file(String name) {
    return folder().resolve(name);
  }

  /** Returns the lines of a list, without its comments. */
  List<String> list(String name) throws IOException {
    return entries(file(name));
  }

  private static List<String> entries(Path list) throws IOException {
    List<String> entries =
        Files.readAllLines(list).stream().filter(l -> !l.isBlank() && !l.startsWith("#")).toList();
    assertThat(entries).as("the entries of %s", list).isNotEmpty();
    return entries;
  }

  @Override
  public String toString() {
    return commit.substring(0, 7);
  }
}
