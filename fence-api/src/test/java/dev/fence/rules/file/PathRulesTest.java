package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PathRulesTest {
  @ParameterizedTest
  @CsvSource({
    "/any/key, /any/KEY, true",
    "/any/Key, /any/kEY/below, true",
    "/any/key, /ANY/key, false",
    "/kept/key, /kept/KEY, false",
    "/any/sub/key, /any/SUB/key, true",
    "/any/sub/key, /any/sub/KEY, false",
    "/any/*.pem, /any/a.PEM, true",
    "/any/**/*.pem, /any/sub/a.PEM, false",
    "/kept/*.pem, /kept/a.PEM, false",
    "/any/straße, /any/STRASSE, true",
    "/any/key, /any/\u212Aey, true",
    "/any/caf\u00e9, /any/CAFE\u0301, true"
  })
  void caseIsIgnoredOnlyForNamesInAFolderThatIgnoresIt(String rule, String path, boolean matches) {
    PathContext around = new PathContext("/", "/", List.of(), PathContext.TempSpace.PRIVATE);
    PathRules rules =
        new PathRules(PathRule.resolve("deny", List.of(rule), around), List.of(), "/any"::equals);

    assertThat(rules.any(path) != null).isEqualTo(matches);
  }
}
