package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.policy.Verdict;
import dev.fence.rules.CheckedSettings;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FileRulesTest {
  private static final Map<String, Key> VERBS =
      Map.of(
          "allowRead",
          Key.ALLOW_READ,
          "denyRead",
          Key.DENY_READ,
          "allowWrite",
          Key.ALLOW_WRITE,
          "denyWrite",
          Key.DENY_WRITE,
          "allowDevice",
          Key.ALLOW_DEVICES,
          "defaultDenyRead",
          Key.DEFAULT_DENY_READ,
          "strictDenyRead",
          Key.STRICT_DENY_READ,
          "allowPty",
          Key.ALLOW_PTY);

  /** Resolves rules spelt as {@code verb=value}, in folders that do not exist. */
  private static FileRules rules(List<String> rules) {
    Settings settings = CheckedSettings.EMPTY;
    for (String rule : rules) {
      String[] parts = rule.split("=", 2);
      settings = settings.with(VERBS.get(parts[0]), parts.length == 1 ? "true" : parts[1]);
    }
    return new FileRules(
        settings, new PathContext("/h/w", "/h", List.of(), PathContext.TempSpace.PRIVATE));
  }

  private static String access(FileRules rules, String path) {
    RealPath real = RealPath.plain(path);
    return (rules.checkRead(real).allowed() ? "r" : "-")
        + (rules.checkWrite(real, FileRules.Shape.OTHER).allowed() ? "w" : "-");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          allowWrite=.                                    | /h/w/a/b     | rw
          allowWrite=.                                    | /h/work      | r-
          allowWrite=../x/                                | /h/x/f       | rw
          allowWrite=a/b denyWrite=a                      | /h/w/a/b     | r-
          allowWrite=. denyRead=a                         | /h/w/a/f     | --
          denyRead=~ allowWrite=~/p                       | /h/p/f       | rw
          denyRead=~ allowWrite=~/p                       | /h/q         | --
          denyRead=a allowRead=a                          | /h/w/a       | --
          denyRead=a/** allowRead=a/b                     | /h/w/a/b/f   | r-
          denyRead=a/**                                   | /h/w/a       | --
          denyRead=**/*.pem allowRead=a                   | /h/w/a/k.pem | --
          denyRead=**/*.pem allowRead=a/k.pem             | /h/w/a/k.pem | r-
          denyRead=**/.env allowWrite=/other              | /other/.env  | --
          denyRead=**/.env                                | /other/.env  | r-
          denyRead=/**/.env                               | /other/.env  | --
          denyRead=~/*/secret                             | /h/a/secret/f | --
          allowWrite=*.log                                | /h/w/a.log   | rw
          allowWrite=*.log                                | /h/w/d/a.log | r-
          defaultDenyRead                                 | /h/w/f       | --
          defaultDenyRead                                 | /usr/f       | r-
          defaultDenyRead denyRead=/usr/f                 | /usr/f       | --
          strictDenyRead                                  | /usr/f       | --
          strictDenyRead                                  | /dev/null    | rw
          allowWrite=/                                    | /dev/decoy   | --
          allowDevice=/dev/decoy                          | /dev/decoy   | rw
          allowPty                                        | /dev/ptmx    | rw
          """)
  void decides(String policy, String path, String access) {
    assertThat(access(rules(List.of(policy.split(" "))), path)).isEqualTo(access);
  }

  @Test
  void orderNeverMattersAndADenyNeverWidens() {
    Random random = new Random(1);
    List<String> verbs = List.of("allowRead=", "allowWrite=", "denyRead=", "denyWrite=");
    List<String> places = List.of(".", "~", "a", "a/b", "a/b/c", "*/b", "**/c", "a/*", "b/**");
    for (int round = 0; round < 300; round++) {
      List<String> policy = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        policy.add(verbs.get(random.nextInt(4)) + places.get(random.nextInt(places.size())));
      }
      FileRules first = rules(policy);
      Collections.shuffle(policy, random);
      FileRules shuffled = rules(policy);
      policy.add(verbs.get(2 + random.nextInt(2)) + places.get(random.nextInt(places.size())));
      FileRules narrowed = rules(policy);

      for (String path : List.of("/h/x", "/h/w/a", "/h/w/a/b", "/h/w/a/b/c", "/h/w/b/b/c")) {
        RealPath real = RealPath.plain(path);
        assertThat(shuffled.checkRead(real)).isEqualTo(first.checkRead(real));
        assertThat(access(shuffled, path)).isEqualTo(access(first, path)).isNotEqualTo("-w");
        assertThat(access(first, path))
            .as("%s under %s", path, policy)
            .startsWith(access(narrowed, path).replace("-", ""));
      }
    }
  }

  @Test
  void refusalNamesTheRuleAsWritten() {
    Verdict verdict =
        rules(List.of("denyRead=~/{.ssh,.aws}")).checkRead(RealPath.plain("/h/.aws/key"));

    assertThat(verdict.rule()).isEqualTo("denyRead(~/{.ssh,.aws})");
    assertThat(verdict.explicit()).isTrue();
  }

  @Test
  void symlinkMayNotDivertTheWayToADeniedPath() {
    FileRules rules = rules(List.of("allowWrite=.", "denyWrite=a/b"));
    RealPath above = RealPath.plain("/h/w/a");

    assertThat(rules.checkWrite(above, FileRules.Shape.SYMLINK).allowed()).isFalse();
    assertThat(rules.checkWrite(above, FileRules.Shape.FOLDER).allowed()).isTrue();
  }
}
