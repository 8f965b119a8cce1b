package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.fence.testkit.Sandboxed;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Sandboxed(allowWrite = "granted")
class PricesTest {
  static class OutOfStock extends Exception {}

  @Test
  void assumes() {
    assumeTrue(false);
  }

  @Test
  void compares() {
    System.out.println("printed by compares");
    assertEquals(1, 2);
  }

  @Test
  @Disabled
  void disabled() {}

  @TestFactory
  List<DynamicTest> dynamic() {
    return List.of(dynamicTest("one", () -> assertEquals(1, new Prices().withTax(1))));
  }

  @Test
  void flaky() throws IOException {
    Path marker = Path.of("granted", "tried");
    if (Files.notExists(marker)) {
      Files.createFile(marker);
      throw new AssertionError("only the first time");
    }
  }

  @Test
  void looksUp() {
    assertThrows(IOException.class, () -> InetAddress.getAllByName("tracker.example"));
  }

  @ParameterizedTest
  @CsvSource({"50, 50", "100, 120"})
  void parameterized(int net, int gross) {
    assertEquals(gross, new Prices().withTax(net));
  }

  @RepeatedTest(2)
  void repeated() {
    assertEquals("EUR", System.getProperty("shop.currency"));
    assertEquals(Boolean.getBoolean("shop.modular"), Prices.class.getModule().isNamed());
  }

  @Test
  @Tag("excluded")
  void tagged() {
    throw new AssertionError("filtered out by its tag");
  }

  @Test
  void throwsItsOwn() throws OutOfStock {
    throw new OutOfStock();
  }

  @Test
  @Timeout(value = 50, unit = TimeUnit.MILLISECONDS)
  void timesOut() throws InterruptedException {
    Thread.sleep(60_000);
  }

  @Test
  void writesOutside() {
    assertThrows(IOException.class, () -> Files.createFile(Path.of("outside.txt")));
  }

  @Nested
  class Inner {
    @Test
    void writesTemp(@TempDir Path folder) throws IOException {
      assertEquals(1, Files.size(Files.writeString(folder.resolve("file"), "x")));
    }
  }
}
