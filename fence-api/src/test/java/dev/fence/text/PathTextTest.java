package dev.fence.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PathTextTest {
  @Test
  void anyBytesSurviveTextAndPath() {
    Random random = new Random(1);
    byte[] alphabet = HexFormat.of().parseHex("613f25200a80a9bdbfc3e4edeff09fb2ff");
    for (int round = 0; round < 5000; round++) {
      byte[] name = new byte[1 + random.nextInt(6)];
      for (int i = 0; i < name.length; i++) {
        name[i] = alphabet[random.nextInt(alphabet.length)];
      }
      String text = PathText.decode(name);

      assertThat(PathText.encode(text)).isEqualTo(name);
      if (OS.LINUX.isCurrentOs()) {
        assertThat(PathText.of(PathText.toPath("/" + text))).isEqualTo("/" + text);
      }
    }
  }

  @Test
  void utf8DecodesAsItselfAndOtherBytesPrintEscaped() {
    assertThat(PathText.decode("é😀".getBytes(UTF_8))).isEqualTo("é😀");
    assertThat(Text.printable(PathText.decode(new byte[] {'a', (byte) 0xff, '\n', 0x1b})))
        .isEqualTo("a\\xff\\n\\x1b");
  }

  @Test
  void relativePathStaysRelative() {
    assertThat(PathText.of(Path.of("../what?/x"))).isEqualTo("../what?/x");
  }

  @ParameterizedTest
  @CsvSource({"/a, /a, true", "/a/b, /a, true", "/ab, /a, false", "/a, /a/b, false", "/a, /, true"})
  void withinGoesByWholeNames(String path, String folder, boolean within) {
    assertThat(PathText.isWithin(path, folder)).isEqualTo(within);
  }

  @Test
  void rootIsItsOwnParentAndDotsAreNoNames() {
    assertThat(Stream.of("/a/b", "/a", "/").map(PathText::parent)).containsExactly("/a", "/", "/");
    assertThat(PathText.names("//a/./../.b/")).containsExactly("a", "..", ".b");
    assertThat(PathText.child("/", "a")).isEqualTo("/a");
  }
}
