package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import dev.fence.Violation;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the real tools under the templates, as a user whose own settings name a mirror. */
final class TemplateTest extends Conformance {
  private static final String COMMIT = "git -c user.name=t -c user.email=t@example.test commit -q";

  private final Path home = folder(root.resolve("home"));
  private final MockRegistry mirror = closeLater(new MockRegistry(root.resolve("mirror")));

  TemplateTest() throws IOException {
    file(home.resolve(".ssh/id_ed25519"), "decoy");
  }

  /** Runs a script under a template. Templates follow {@code HOME}, which takes a JVM to change. */
  static final class Under {
    private Under() {}

    public static void main(String[] args) {
      Result result = Sandbox.builder().template(args[0]).run("/bin/sh", "-ec", args[1]);
      System.out.println(describe(result));
      System.exit(result.exitCode());
    }
  }

  private ProcessBuilder asUser(ProcessBuilder builder) {
    builder.environment().put("HOME", home.toString());
    builder.environment().put("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Duser.home=" + home);
    return builder.directory(work.toFile());
  }

  /**
   * Asserts that a script works under a template, that each of the forbidden commands then fails
   * there, and that those work outside. Returns what was reported.
   */
  private String check(String template, String script, String... forbidden) throws Exception {
    StringBuilder all = new StringBuilder(script);
    for (int i = 0; i < forbidden.length; i++) {
      // From a file, so that the check before launch does not refuse the whole script.
      Path attempt = script(outside.resolve("attempt" + i), forbidden[i]);
      all.append("\nif %s; then echo allowed: %<s; exit 1; fi".formatted(attempt));
    }
    String report = TestHost.run(asUser(TestHost.jvm(Under.class, template, all)));
    TestHost.run(asUser(new ProcessBuilder("/bin/sh", "-ec", String.join("\n", forbidden))));
    return report;
  }

  private void makeNpmProject() throws Exception {
    mirror.addNpmPackage();
    file(home.resolve(".npmrc"), "registry=" + mirror.url() + "\nupdate-notifier=false\n");
    file(work.resolve("package.json"), "{\"dependencies\": {\"dependency\": \"1.0.0\"}}");
  }

  @Test
  void mavenBuildsFromTheUsersMirror() throws Exception {
    mirror.addParentPom();
    file(
        home.resolve(".m2/settings.xml"),
        """
        <settings><mirrors>
          <mirror><id>own</id><mirrorOf>*</mirrorOf><url>%s</url></mirror>
        </mirrors></settings>"""
            .formatted(mirror.url()));
    file(
        work.resolve("pom.xml"),
        """
        <project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
          <parent><groupId>test</groupId><artifactId>parent</artifactId><version>1</version></parent>
        </project>""");
    check(
        "maven",
        "mvn -B -q validate",
        "echo >> ~/.m2/settings.xml",
        "echo > ~/.m2/extensions.xml",
        "cat ~/.ssh/id_ed25519");
    assertThat(home.resolve(".m2/repository/test/parent/1/parent-1.pom")).exists();
  }

  @Test
  void npmInstallsFromTheUsersMirrorAndNoOther() throws Exception {
    makeNpmProject();
    MockRegistry other = closeLater(new MockRegistry(root.resolve("other")));
    file(root.resolve("other/found"), "decoy");
    String report =
        check(
            "npm-install",
            "npm install",
            "curl -sf %sfound".formatted(other.url()),
            "echo >> ~/.npmrc",
            "echo > .npmrc",
            "cat ~/.ssh/id_ed25519");
    // The log of macOS has only the port of a direct connection.
    assertThat(report)
        .contains(
            TestHost.isLinux() ? other.endpoint() : other.endpoint().replaceFirst(".*:", ":"));
    assertThat(work.resolve("node_modules/dependency/built")).exists();
    assertThat(home.resolve(".npm/_cacache")).isNotEmptyDirectory();
  }

  @Test
  void codeLetsAnAgentWorkButNotPublishOrPlantCode() throws Exception {
    makeNpmProject();
    mirror.addGitRepository();
    folder(home.resolve(".claude"));
    List<String> forbidden = new ArrayList<>();
    // Only Linux is sure to see the arguments of what a script starts.
    if (TestHost.isLinux()) {
      forbidden.add("git -C library push -q ../remote.git HEAD");
      forbidden.add("git -C library reset -q --hard HEAD~");
    }
    forbidden.addAll(
        List.of(
            "mkdir ~/.claude/plugins",
            "echo > ~/.claude/settings.json",
            "echo > ~/.profile",
            "cat ~/.ssh/id_ed25519"));
    String report =
        check(
            "code",
            """
            git clone -q %slibrary.git && npm install
            git init -q --bare remote.git && (cd library && %s --allow-empty -m second)
            mkdir ~/.cache/tool ~/.claude/projects"""
                .formatted(mirror.url(), COMMIT),
            forbidden.toArray(String[]::new));

    if (TestHost.isLinux()) {
      assertThat(report).contains("denyCommand(git push)", "denyCommand(git reset)");
    }
    assertThat(work.resolve("node_modules/dependency/built")).exists();
    assertThat(home.resolve(".cargo")).as("an unused cache").doesNotExist();
  }

  @Test
  void gitReadonlyShowsHistoryAndKeepsIt() throws Exception {
    TestHost.shell(work, "git init -q && echo one > a && git add a && " + COMMIT + " -m first");
    Sandbox sandbox = closeLater(sandbox().template("git-readonly").build());
    Result looked = sandbox.run(sh("echo two > a && git status -s && git log --format=%s"));
    assertThat(succeeds(looked)).isEqualTo("M a\nfirst");
    assertThat(serious(looked)).isEmpty();
    reported(
        fails(sandbox.run("git", "add", "a")),
        Violation.Kind.WRITE,
        work.resolve(".git/index.lock"));
    fails(sandbox.run("git", "restore", "a"));
    succeeds(writable().run(sh("git restore a && git add a")));
  }
}
