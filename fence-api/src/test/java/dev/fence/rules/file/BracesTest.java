package dev.fence.rules.file;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fence.SandboxException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BracesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "*.{pem,key} | *.pem *.key",
        "{a,b}{1,2} | a1 a2 b1 b2",
        "a{,.bak} | a a.bak",
        "{a,{b,c}d} | a bd cd",
        "{a} | {a}",
        "{a,b | {a,b",
        "a,b} | a,b}",
        "\\{a,b} | \\{a,b}",
        "{a\\,b,c} | a\\,b c",
        "{a,{b}} | a {b}",
        "{{b},a} | a {b}"
      })
  void expandsAsAShellDoes(String text, String expansions) {
    assertThat(Braces.expand(text)).hasSameElementsAs(List.of(expansions.split(" ")));
  }

  @Test
  void refusesToExplode() {
    assertThatThrownBy(() -> Braces.expand("{a,b}".repeat(40)))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining("alternatives");
  }
}
