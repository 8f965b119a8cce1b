package dev.fence.net.dial;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.SandboxException;
import dev.fence.rules.host.Endpoint;
import dev.fence.task.LoggingJvm;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProxyVariablesLogTest {
  @Test
  void anUnusableVariableIsLoggedWithoutItsValue(@TempDir Path folder) throws Exception {
    assertThat(LoggingJvm.withProvider(Unusable.class, folder))
        .containsExactly(
            "dev.fence.net.dial.ProxyVariables debug [The variable https_proxy names no usable proxy]",
            "refused");
  }

  static final class Unusable {
    private Unusable() {}

    public static void main(String[] args) {
      var variables = new ProxyVariables(Map.of("https_proxy", "ftp://me:hunter2@proxy.test"));
      try {
        System.out.println(variables.proxyFor(Endpoint.parse("mock.test:443"), false));
      } catch (SandboxException expected) {
        System.out.println("refused");
      }
    }
  }
}
