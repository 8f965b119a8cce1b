package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Which of the host's variables a command gets, and what a host's odd locale does to names. */
final class EnvironmentTest extends Conformance {
  @Test
  void rulesFilterWhatIsInherited() throws Exception {
    ProcessBuilder jvm = TestHost.jvm(Filtering.class).directory(work.toFile());
    jvm.environment()
        .putAll(
            Map.of(
                "PLAIN", "1",
                "CLOUD_SECRET", "hunter2",
                "LD_BIND_NOW", "1",
                "https_proxy", "http://user:hunter2@proxy.test:3128"));

    assertThat(TestHost.run(jvm).lines())
        .containsExactly(
            "1 hunter2 - - home",
            "1 - - - home",
            "1 - - set home",
            "- - - - home",
            "1 hunter2 1 - home",
            "0");
  }

  static final class Filtering {
    private Filtering() {}

    public static void main(String[] args) {
      Command show = sh("echo ${PLAIN--} ${CLOUD_SECRET--} ${LD_BIND_NOW--} ${SET--} ${HOME+home}");
      for (Sandbox.Builder builder :
          List.of(
              Sandbox.builder(),
              Sandbox.builder().denyEnv("*_SECRET"),
              Sandbox.builder().allowEnv("PLAIN").setEnv("SET", "set"),
              Sandbox.builder().allowEnv("PLAIN").denyEnv("PLAIN"),
              Sandbox.builder().allowEnv("LD_BIND_NOW"))) {
        System.out.print(builder.run(show).stdout());
      }
      // Its own, its parent's and its grandparent's: the launcher, and bwrap or the JVM.
      String search =
          "up=$(awk '/^PPid/ { print $2 }' /proc/$PPID/status)\n"
              + "{ env; cat /proc/$PPID/environ /proc/$up/environ; } | grep -ac hunter2";
      System.out.print(Sandbox.builder().denyEnv("*_SECRET").run(sh(search)).stdout());
    }
  }

  @Test
  void variableSetOnTheCommandBeatsThePolicy() {
    Command show = sh("printf %s \"$TOKEN\"").environment("TOKEN", "a=b\nc é");

    assertThat(sandbox().denyEnv("TOKEN").setEnv("TOKEN", "policy").run(show).stdout())
        .isEqualTo("a=b\nc é");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void namesAreJudgedByTheirBytesUnderTheCLocale() throws Exception {
    String prepare =
        """
        HOME=$PWD/$(printf 'jos\\303\\251') NAME=$(printf '\\303\\251\\377')
        mkdir -p "$HOME/.ssh" && echo secret > "$HOME/.ssh/key"
        export HOME NAME LANG=C LC_ALL=C
        exec "$@"
        """;
    ProcessBuilder jvm = TestHost.jvm(PlainLocale.class).directory(work.toFile());
    jvm.command().addAll(0, sh(prepare).argv());

    assertThat(TestHost.run(jvm)).isEqualTo("judged rightly");
  }

  static final class PlainLocale {
    private PlainLocale() {}

    public static void main(String[] args) {
      Sandbox.Builder names = Sandbox.builder().allowWrite(".").denyWrite("é", "*.中", "bad-?");
      Acts.of("write(b'\\xc3\\xa8')", "write(b'\\xff')", "write(b'??')", "write(b'bad-\\xff\\xfe')")
          .allowedIn(names);
      Result refused =
          Acts.of("write(b'\\xc3\\xa9')", "write(b'a.\\xe4\\xb8\\xad')", "write(b'bad-\\xff')")
              .refusedIn(names);
      assertThat(refused.toString()).contains("/é ", "/a.中 ", "/bad-\\xff ");

      assertThat(Sandbox.builder().run("printf", "é").stdout()).isEqualTo("é");
      Acts key =
          Acts.of("read(os.environb[b'HOME'] + b'/.ssh/key')", "read(b'jos\\xc3\\xa9/.ssh/key')");
      key.refusedIn(Sandbox.builder().denyRead("~/.ssh"));
      key.allowedIn(Sandbox.builder());
      assertThat(Sandbox.builder().run(sh("printf %s \"$NAME\"")).stdoutBytes())
          .asHexString()
          .isEqualTo("C3A9FF");
      System.out.println("judged rightly");
    }
  }
}
