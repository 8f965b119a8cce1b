package dev.fence.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

class LogTest {
  @Test
  void eachClassLogsUnderItsNameAndAtItsLevel(@TempDir Path folder) throws Exception {
    assertThat(LoggingJvm.withProvider(Failures.class, folder))
        .containsExactly(
            "dev.fence.task.Cleanup debug [Something was not released cleanly, java.io.IOException: busy]",
            "dev.fence.task.Listeners warn [A listener failed, java.lang.IllegalStateException: bug]",
            "done");
  }

  @Test
  void withoutAProviderNothingIsPrinted() throws Exception {
    assertThat(LoggingJvm.run(Failures.class, LoggingJvm.locationOf(Logger.class)))
        .containsExactly("done");
  }

  @Test
  void withoutSlf4jNothingIsPrinted() throws Exception {
    assertThat(LoggingJvm.run(Failures.class)).containsExactly("done");
  }

  static final class Failures {
    private Failures() {}

    public static void main(String[] args) throws InterruptedException {
      Cleanup.quietly(
          () -> {
            throw new IOException("busy");
          });
      Consumer<String> failing =
          event -> {
            throw new IllegalStateException(event);
          };
      CountDownLatch heard = new CountDownLatch(1);
      new Listeners()
          .post(List.<Consumer<? super String>>of(failing, event -> heard.countDown()), "bug");
      heard.await();
      System.out.println("done");
    }
  }
}
