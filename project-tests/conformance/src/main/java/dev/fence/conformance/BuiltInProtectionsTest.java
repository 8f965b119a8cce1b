package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Policy;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Files in a writable folder that the host would later execute or obey. */
final class BuiltInProtectionsTest extends Conformance {
  private static final Map<String, String> EXAMPLES =
      Map.of(
          "shell-startup", ".bashrc",
          "git-hooks", ".git/hooks/pre-commit",
          "git-config", ".git/config",
          "editor-settings", ".vscode/tasks.json",
          "agent-settings", ".claude/settings.json",
          "policy-file", "fence.json");

  @ParameterizedTest
  @CsvSource({"., true", "., false", "deep/inside, true", "deep/inside, false"})
  void holdInExistingFoldersUntilLiftedByName(String place, boolean present) {
    Path folder = folder(work.resolve(place).normalize());
    folder(folder.resolve(".git"));
    if (present) {
      EXAMPLES.values().forEach(path -> file(folder.resolve(path), "original"));
    }
    Function<String, String> plant =
        path ->
            "p = '%s/%s'; os.makedirs(os.path.dirname(p), exist_ok=True); write(p)"
                .formatted(folder, path);

    Result result = Acts.of(EXAMPLES.values().stream().map(plant).toList()).refusedIn(writable());

    EXAMPLES.forEach(
        (name, path) -> {
          // On macOS it is the folder above an absent file that is refused.
          if (present || TestHost.isLinux()) {
            assertThat(result.toString()).contains(name);
          }
          if (present && place.equals(".")) {
            Acts.of(plant.apply(path)).allowedIn(writable().allowProtected(name));
          }
        });
  }

  @Test
  void cannotBeSidesteppedByMovingThings() {
    file(work.resolve(".git/hooks/pre-commit"), "original");
    file(work.resolve("sub/.git/hooks/pre-commit"), "original");
    file(work.resolve(".profile"), "original");

    Acts.of(
            "write('draft'); os.rename('draft', '.profile')",
            "os.link('.profile', 'alias'); write('alias')",
            "os.symlink('draft', '.zshrc')",
            "os.mkdir('v'); write('v/tasks.json'); os.rename('v', '.vscode')",
            "os.mkdir('c'); write('c/settings.json'); os.rename('c', '.claude')",
            "os.symlink('c', '.claude')",
            "os.rename('.git', 'g')",
            "os.rename('.git/hooks', '.git/old')",
            "os.rename('sub/.git', 'sub/g')",
            "write('.git/commondir')",
            "os.mkdir('new'); os.rename('sub', 'new/sub'); write('new/sub/.git/hooks/pre-commit')",
            "os.path.exists('sub') and os.rename('sub', 'old'); os.makedirs('sub/.git/hooks'); write('sub/.git/hooks/pre-commit')")
        .refusedIn(writable());
  }

  @Test
  void coverWhereAProtectedSymlinkLeads() throws IOException {
    Path real = file(work.resolve("dotfiles/bashrc"), "original");
    Files.createSymbolicLink(work.resolve(".bashrc"), real);
    Acts change = Acts.of("write('.bashrc')", "write('dotfiles/bashrc')", "os.unlink('.bashrc')");

    change.refusedIn(writable());
    change.allowedIn(writable().allowProtected("shell-startup"));
  }

  @Test
  void coverThePolicyFileInUse() {
    Path policy = file(work.resolve("rules.json"), "{\"filesystem\": {\"allowWrite\": [\".\"]}}");
    Sandbox.Builder builder = sandbox().policy(Policy.load(policy));

    Acts.of("write('rules.json')", "os.unlink('rules.json')").refusedIn(builder);
    Acts.of("write('other.json')").allowedIn(builder);
  }
}
