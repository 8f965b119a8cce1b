package dev.fence.testkit.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Policy;
import dev.fence.Sandbox;
import dev.fence.testkit.Sandboxed;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ForkSettingsTest {
  @Sandboxed(
      template = "code",
      policy = "classpath:dev/fence/testkit/grant.json",
      allowWrite = "w",
      allowRead = "r",
      denyWrite = "n",
      denyDomain = "ads.test",
      timeout = "300s",
      limitMemory = "1024",
      limitProcesses = 99,
      limitCpus = 0.5,
      limitCpuTime = "9s",
      limitFileSize = "2048",
      limitDisk = "4096",
      denyRead = "d",
      allowDomain = "shop.test",
      allowLocalPort = 5432,
      denyCommand = "make deploy",
      jvmArgs = "-Xss2m",
      failOnViolation = false)
  private static final class Annotated {}

  @Test
  void everyAttributeHasTheEffectOfItsBuilderMethod() {
    ForkSettings base = new ForkSettings(Policy.defaults(), List.of("-Xss1m"), true, null);
    Policy expected =
        Sandbox.builder()
            .template("code")
            .allowWrite("target/testkit/by-policy", "w")
            .allowRead("r")
            .denyWrite("n")
            .denyDomain("ads.test")
            .timeout(Duration.ofMinutes(5))
            .limitMemory(1024)
            .limitProcesses(99)
            .limitCpus(0.5)
            .limitCpuTime(Duration.ofSeconds(9))
            .limitFileSize(2048)
            .limitDisk(4096)
            .denyRead("d")
            .allowDomain("shop.test")
            .allowLocalPort(5432)
            .denyCommand("make deploy")
            .toPolicy();

    assertThat(base.with(Annotated.class.getAnnotation(Sandboxed.class), Annotated.class))
        .isEqualTo(new ForkSettings(expected, List.of("-Xss1m", "-Xss2m"), false, null));
  }

  @Test
  void aSuiteCanNameATemplate() {
    assertThat(ForkSettings.named("code", Annotated.class)).isEqualTo(Policy.template("code"));
  }
}
