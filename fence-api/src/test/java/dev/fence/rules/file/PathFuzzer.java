package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.SandboxException;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.text.PathText;
import java.util.List;

/** Takes a path rule, a line end and a path. A denial never grants, and an escaped path holds. */
public final class PathFuzzer {
  private static final String WORK = "/no-such-home/work";
  private static final Settings WRITABLE = CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, ".");
  private static final FileRules PLAIN = resolve(WRITABLE);

  private PathFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    String text = PathText.decode(input);
    assertThat(PathText.encode(text)).isEqualTo(input);
    String[] lines = text.split("\n", 2);
    if (lines.length < 2 || lines[1].contains("\0")) {
      return;
    }
    String name = String.join("/", PathText.names(lines[1]));
    if (name.isEmpty() || PathText.names(name).contains("..")) {
      return;
    }
    String path = PathText.child(WORK, name);
    assertThat(mayWrite(resolve(WRITABLE.with(Key.DENY_WRITE, Glob.escape(name))), path)).isFalse();

    FileRules denying;
    try {
      denying = resolve(WRITABLE.with(Key.DENY_WRITE, lines[0]).with(Key.DENY_READ, lines[0]));
    } catch (SandboxException malformed) {
      return;
    }
    if (mayWrite(denying, path)) {
      assertThat(mayWrite(PLAIN, path)).isTrue();
    }
    if (!denying.checkRead(RealPath.plain(path)).allowed()) {
      assertThat(mayWrite(denying, path)).isFalse();
    }
  }

  private static FileRules resolve(Settings settings) {
    return new FileRules(
        settings,
        new PathContext(WORK, PathText.parent(WORK), List.of(), PathContext.TempSpace.PRIVATE));
  }

  private static boolean mayWrite(FileRules rules, String path) {
    return rules.checkWrite(RealPath.plain(path), FileRules.Shape.OTHER).allowed();
  }
}
