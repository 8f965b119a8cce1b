package shop;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** It has no annotation, so only the build's settings confine it. */
class SuiteTest {
  @Test
  void staysInside(@TempDir Path temp) throws Exception {
    Files.createFile(temp.resolve("file"));
    assertTrue(System.getProperty("sun.java.command").contains("ForkMain"));
  }
}
