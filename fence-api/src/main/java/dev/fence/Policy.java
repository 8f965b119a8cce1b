package dev.fence;

import dev.fence.policy.Settings;
import dev.fence.policy.Text;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** What a command may write, read, reach and run. An immutable value. */
@SuppressWarnings("DoNotCallSuggester")
public final class Policy {
  private final Settings settings;
  private final List<Path> files;

  Policy(Settings settings, List<Path> files) {
    this.settings = settings;
    this.files = List.copyOf(files);
  }

  /** Returns the default policy: read everything, write only temp files, reach nothing. */
  public static Policy defaults() {
    return new Policy(Settings.EMPTY, List.of());
  }

  static Policy template(String name) {
    throw Text.invalid("template", name, "there is no template of that name");
  }

  Settings settings() {
    return settings;
  }

  /** Returns the files that this policy was read from, which a command may not change. */
  List<Path> files() {
    return files;
  }

  Policy with(Settings changed) {
    return new Policy(changed, files);
  }

  Policy extendedBy(Policy child) {
    return new Policy(
        settings.extendedBy(child.settings),
        Stream.concat(files.stream(), child.files.stream()).toList());
  }
}
