package dev.fence.linux.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.OutputStream;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class SyscallTest {
  @Test
  void numbersAreThoseOfTheKernelHeaders() throws Exception {
    Process compiler =
        new ProcessBuilder("gcc", "-E", "-P", "-include", "asm/unistd.h", "-x", "c", "-").start();
    try (OutputStream source = compiler.getOutputStream()) {
      for (Syscall call : Syscall.values()) {
        source.write((call + " __NR_" + call.kernelName() + "\n").getBytes(UTF_8));
      }
    }
    Matcher known =
        Pattern.compile("(?m)^(\\w+) (\\d+)$")
            .matcher(new String(compiler.getInputStream().readAllBytes(), UTF_8));
    int checked = 0;
    for (; known.find(); checked++) {
      assertThat(Syscall.valueOf(known.group(1)).number(Arch.HOST))
          .as(known.group(1))
          .isEqualTo(Integer.parseInt(known.group(2)));
    }
    assertThat(checked).isGreaterThan(120);
  }
}
