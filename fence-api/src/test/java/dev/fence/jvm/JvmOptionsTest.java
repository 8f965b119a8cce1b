package dev.fence.jvm;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JvmOptionsTest {
  @Test
  void optionsThatBelongToThisJvmStayBehind() {
    List<String> shared = List.of("-Xmx1g", "-javaagent:/a.jar=x", "-Da=b", "-Xlog:gc:stderr");
    List<String> own =
        List.of(
            "-agentlib:jdwp=transport=dt_socket,server=y,address=5005",
            "-javaagent:/ide/lib/idea_rt.jar=4711:/ide/bin",
            "-Xlog:gc*:file=gc.log",
            "-XX:StartFlightRecording=filename=a.jfr",
            "-Dcom.sun.management.jmxremote.port=9010",
            "-Djava.io.tmpdir=build/tmp");

    assertThat(JvmOptions.inherited(shared)).isEqualTo(shared);
    assertThat(JvmOptions.inherited(own)).isEmpty();
  }

  @Test
  void anAgentInTheEnvironmentIsNotLoadedTwice() {
    Map<String, String> environment =
        Map.of("JAVA_TOOL_OPTIONS", "-Xss1m -javaagent:/a.jar", "JDK_JAVA_OPTIONS", "-Xss1m");

    assertThat(JvmOptions.variablesWithAgents(environment)).containsExactly("JAVA_TOOL_OPTIONS");
  }

  @Test
  void theFilesOfAgentsAndModulesAreFound() {
    List<String> options =
        List.of("-javaagent:/a.jar=b=/c", "--module-path=/m:/n", "--patch-module=app=/p", "-Dx=/y");

    assertThat(JvmOptions.files(options))
        .map(Path::toString)
        .containsExactly("/a.jar", "/m", "/n", "/p");
  }

  @Test
  void aJavaCommandInheritsOnlyWhatDecidesAboutModules() {
    List<String> own =
        List.of("-Dpassword=x", "-Xmx9g", "--module-path=/m", "-Djdk.module.main=app", "-ea");

    assertThat(JvmOptions.aboutModules(own))
        .containsExactly("--module-path=/m", "--add-modules=app");
  }
}
