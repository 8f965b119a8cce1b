package dev.fence.project;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A block of Java in a Markdown page, whose code starts at the given line. */
record Snippet(Path page, int line, String code) {
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```java *\\n(.*?)^ *``` *$");

  static List<Snippet> in(Path page) throws IOException {
    String text = Files.readString(page);
    List<Snippet> snippets = new ArrayList<>();
    Matcher block = BLOCK.matcher(text);
    while (block.find()) {
      int line = (int) text.substring(0, block.start(1)).lines().count() + 1;
      snippets.add(new Snippet(page, line, block.group(1)));
    }
    return snippets;
  }

  @Override
  public String toString() {
    return page + ":" + line;
  }
}
