package dev.fence;

import static dev.fence.Violation.Kind.CALL;
import static dev.fence.Violation.Kind.COMMAND;
import static dev.fence.Violation.Kind.HOST;
import static dev.fence.Violation.Kind.PORT;
import static dev.fence.Violation.Kind.READ;
import static dev.fence.Violation.Kind.SOCKET;
import static dev.fence.Violation.Kind.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.policy.Key;
import dev.fence.policy.Verdict;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.spi.Refusal;
import dev.fence.spi.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResultTest {
  private static final Verdict NO_GRANT = Verdict.notGranted("default", "add a grant");

  private final List<Violation> violations = new ArrayList<>();
  private Path root;
  private Path home;
  private Path work;

  @BeforeEach
  void makeFolders(@TempDir Path folder) throws IOException {
    root = folder.toRealPath();
    home = root.resolve("home");
    work = Files.createDirectories(home.resolve("project"));
    Files.createDirectories(work.resolve("src/main"));
    Files.createDirectories(home.resolve(".cache"));
    Files.createDirectories(home.resolve("other/out"));
  }

  private void refuse(Violation.Kind kind, String operation, Object target) {
    Refusal refusal = Refusal.of(kind, operation, target.toString(), NO_GRANT);
    violations.add(new Violation(ViolationLog.actOf(refusal), Instant.EPOCH, 1, false));
  }

  private Rules rules(Policy policy) {
    return Rules.resolve(
        policy.settings(),
        Set.of(),
        new PathContext("" + work, "" + home, List.of(), PathContext.TempSpace.PRIVATE));
  }

  private Result result() {
    Policy policy = Sandbox.builder().denyCommand("make").setEnv("KEY", "secret").toPolicy();
    return new Result(
        new Result.Origin(policy, rules(policy), List.of("sh", "-c", "x"), 1, null),
        new Running.Exit(137, Limit.FILE_SIZE, Duration.ofMillis(20), 4096),
        Duration.ofMillis(1500),
        Result.Output.NONE,
        Result.Output.NONE,
        violations,
        false);
  }

  private List<String> suggested(Key key) {
    return result().suggestedPolicy().settings().list(key);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          create | project/package-lock.json     | .
          mkdir  | project/node_modules          | ./node_modules/**
          create | project/src/main/A.class      | ./src
          mkdir  | project/a*{b,c}               | ./a\\*\\{b,c}/**
          mkdir  | .npm/_cacache/tmp             | ~/.npm/**
          create | .cache/tool/v1/index          | ~/.cache/tool/**
          create | .m2/repository/org/a.jar      | ~/.m2/repository/**
          create | .cargo/.package-cache         | ~/.cargo/.package-cache
          create | other/out/a.txt               | ~/other/out
          mkdir  | other/new/deep/er             | ~/other/new/**
          create | notes.txt                     | ~/notes.txt
          """)
  void aWriteSuggestsTheFolderThatItBelongsTo(String operation, String path, String grant) {
    refuse(WRITE, operation, home.resolve(path));
    Policy suggested = result().suggestedPolicy();
    assertThat(suggested).isEqualTo(Sandbox.builder().allowWrite(grant).toPolicy());
    assertThat(rules(suggested).files().checkRead(RealPath.plain("" + home.resolve(path))).rule())
        .startsWith("allowWrite");
  }

  @Test
  void aThousandFilesBecomeOneFolder() throws IOException {
    Path data = Files.createDirectories(root.resolve("data"));
    for (int i = 0; i < 1000; i++) {
      refuse(WRITE, "create", Files.createDirectories(data.resolve("d" + i % 50)) + "/f" + i);
    }
    assertThat(suggested(Key.ALLOW_WRITE)).containsExactly(data.toString());
  }

  @Test
  void manyWritesNeverAddUpToTheHomeFolder() {
    for (int i = 0; i < 20; i++) {
      refuse(WRITE, "mkdir", home.resolve(".tool" + i));
    }
    assertThat(suggested(Key.ALLOW_WRITE)).hasSize(20).allMatch(path -> path.startsWith("~/.tool"));
  }

  @Test
  void aNewSharedFolderComesWithDeniesForWhatWouldLiveThere() {
    refuse(WRITE, "mkdir", home.resolve(".m2"));
    assertThat(suggested(Key.ALLOW_WRITE)).containsExactly("~/.m2/**");
    assertThat(suggested(Key.DENY_WRITE)).contains("~/.m2/settings.xml");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ".",
        "..",
        ".ssh",
        ".ssh/authorized_keys",
        ".aws/credentials",
        ".npmrc",
        ".m2/settings.xml",
        ".bashrc",
        ".gitconfig",
        ".gradle/init.d/a.gradle",
        ".local/bin/ls",
        ".config/autostart/a.desktop",
        ".config/fence/other.json",
        ".claude/settings.json",
        "other/tls.key",
        "project/.env",
        "project/.git/hooks/pre-commit",
        "project/.vscode/tasks.json",
        "project/fence.json",
        "/etc/cron.d/job",
        "/usr/bin/ls",
        "/dev/sda",
        "/proc/sys/kernel/core_pattern"
      })
  void neverSuggestsWritingCredentialsOrWhatTheHostRuns(String path) {
    refuse(WRITE, "create", home.resolve(path).normalize());
    assertThat(result().suggestedPolicy()).isEqualTo(Policy.defaults());
  }

  @Test
  void aReadSuggestsOnlyWhatExistsAndHoldsNoCredential() throws IOException {
    Files.createDirectories(home.resolve(".ssh"));
    refuse(READ, "open", Files.createFile(home.resolve(".ssh/config")));
    refuse(READ, "open", Files.createFile(home.resolve(".gitconfig")));
    refuse(READ, "open", Files.createFile(home.resolve("other/out/a")));
    refuse(READ, "open", home.resolve(".absent"));
    refuse(READ, "open", home);
    assertThat(suggested(Key.ALLOW_READ)).containsExactly("~/.gitconfig", "~/other/out");
  }

  @Test
  void hostsPortsAndSocketsAreSuggestedOneByOne() {
    refuse(HOST, "lookup", "a.example");
    refuse(HOST, "connect", "a.example:443");
    refuse(HOST, "connect", "192.0.2.1:5432");
    refuse(PORT, "connect", "127.0.0.1:6379");
    refuse(SOCKET, "connect", "/run/postgresql/.s.PGSQL.5432");
    assertThat(result().suggestions())
        .containsExactly(
            Sandbox.builder().allowDomain("a.example").toPolicy(),
            Sandbox.builder().allowDomain("192.0.2.1:5432").toPolicy(),
            Sandbox.builder().allowLocalPort(6379).toPolicy(),
            Sandbox.builder().allowUnixSocket("/run/postgresql/.s.PGSQL.5432").toPolicy());
  }

  @Test
  void aCommandCannotTalkItsWayIntoMore() {
    List.of("*", "*.example:443", "0.0.0.0/0", "metadata.google.internal", "a..b", "a:99999")
        .forEach(host -> refuse(HOST, "lookup", host));
    List.of("/run/docker.sock", "/run/user/1/bus", "/tmp/ssh-a/agent.1", "@abstract")
        .forEach(socket -> refuse(SOCKET, "connect", socket));
    refuse(PORT, "connect", "127.0.0.1:2375");
    refuse(COMMAND, "run", "make");
    refuse(CALL, "call", "mount");
    Refusal write = Refusal.of(WRITE, "create", work + "/a", NO_GRANT);
    violations.add(new Violation(ViolationLog.actOf(write), Instant.EPOCH, 1, true));
    Refusal denied = Refusal.of(WRITE, "create", work + "/b", Verdict.forbid("denyWrite(b)", ""));
    violations.add(new Violation(ViolationLog.actOf(denied), Instant.EPOCH, 1, false));
    assertThat(result().suggestions()).isEmpty();
  }

  /** Stored reports must stay readable, so this text may gain keys and never lose one. */
  @Test
  void theReportKeepsItsFormat() {
    Refusal host = Refusal.of(HOST, "connect", "a.example:443", NO_GRANT).by(42, "curl");
    violations.add(new Violation(ViolationLog.actOf(host), Instant.EPOCH, 3, false));
    refuse(COMMAND, "run", "\u001b[2J\u009b\udcff");
    assertThat(result().toJson())
        .isEqualToIgnoringWhitespace(
            """
            {"formatVersion": 1, "command": ["sh", "-c", "x"], "exitCode": 137,
             "limit": "file_size", "wallTimeMillis": 1500, "cpuTimeMillis": 20,
             "peakMemoryBytes": 4096,
             "violations": [
               {"kind": "host", "operation": "connect", "target": "a.example:443",
                "rule": "default", "explicit": false, "remedy": "add a grant",
                "time": "1970-01-01T00:00:00Z", "count": 3, "pid": 42, "process": "curl",
                "harmless": false},
               {"kind": "command", "operation": "run", "target": "\\u001B[2J\\u009b\\udcff",
                "rule": "default", "explicit": false, "remedy": "add a grant",
                "time": "1970-01-01T00:00:00Z", "count": 1, "pid": null, "process": null,
                "harmless": false}],
             "violationsTruncated": false,
             "suggestedPolicy": {"network": {"allowedDomains": ["a.example"]}}}""");
  }
}
