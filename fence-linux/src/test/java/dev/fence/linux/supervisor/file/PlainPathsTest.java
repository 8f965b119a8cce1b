package dev.fence.linux.supervisor.file;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.linux.kernel.Fs;
import dev.fence.linux.plan.FileBoundary;
import dev.fence.linux.plan.HostCapabilities;
import dev.fence.linux.process.ProcessTree;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.command.CommandRules;
import dev.fence.rules.command.Exec;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.PathContext;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;

/** Holds the broker's own lookup, compiled from C, to the judge. */
class PlainPathsTest {
  private static final List<String> NAMES =
      List.of(
          "a",
          "b",
          "B",
          "x.pem",
          ".env",
          ".git",
          "hooks",
          ".claude",
          "settings.json",
          "commands",
          "[id]",
          "\u00e9");
  private static final List<String> PATTERNS =
      List.of(
          "a", "a", "b", "b", "**", "*", "*.pem", ".env", "?", "[a-c]", "[id]", "x.*", "\u00e9");
  private static final List<Key> KEYS =
      List.of(Key.ALLOW_WRITE, Key.ALLOW_READ, Key.DENY_WRITE, Key.DENY_READ);
  private static final int READ = 1;
  private static final int WRITE = 6;

  @TempDir static Path programs;

  @TempDir(factory = OutsideTemp.class)
  Path work;

  /** /tmp has rules of its own, which the test takes in by paths that lead there. */
  static final class OutsideTemp implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
        throws IOException {
      return Files.createTempDirectory(Path.of("/var/tmp"), "plain-paths").toRealPath();
    }
  }

  @BeforeAll
  static void compile() throws Exception {
    ProcessBuilder gcc =
        new ProcessBuilder(
            "gcc",
            "-D_GNU_SOURCE",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-o",
            programs + "/rights",
            "src/test/c/plain_rights.c",
            "src/main/c/broker_plain.c");
    assertThat(gcc.inheritIO().start().waitFor()).isZero();
  }

  private FileRules rules(Settings settings) {
    return new FileRules(
        settings,
        new PathContext(work.toString(), "/home.test", List.of(), PathContext.TempSpace.PRIVATE));
  }

  private static String path(Random random, List<String> names) {
    return String.join(
        "/", random.ints(1 + random.nextInt(3), 0, names.size()).mapToObj(names::get).toList());
  }

  private static List<Integer> lookUp(Path table, List<String> paths, String... more)
      throws IOException {
    List<String> argv = new ArrayList<>(List.of(programs + "/rights", table.toString()));
    argv.addAll(List.of(more));
    Process lookup =
        new ProcessBuilder(argv)
            .redirectInput(Files.write(programs.resolve("paths"), paths).toFile())
            .start();
    return new String(lookup.getInputStream().readAllBytes(), UTF_8)
        .lines()
        .map(Integer::valueOf)
        .toList();
  }

  private record Planned(FileJudge judge, Path table) {}

  private Planned plan(Settings settings, boolean namespaces, Set<String> observed)
      throws IOException {
    Rules rules = Rules.resolve(settings, Set.of(), rules(settings).context());
    FileBoundary boundary =
        new FileBoundary(
            rules,
            new HostCapabilities(namespaces ? "bwrap" : null, true, 6, true, true, false),
            List.of());
    CommandFiles command =
        new LiveCommandFiles(
            boundary,
            new TempEntries(boundary, null, new CreatedFiles()),
            new Terminals(new ProcessTree(0), true, -1),
            "/");
    return new Planned(
        new FileJudge(rules.files(), command, false),
        Files.write(
            programs.resolve("table"),
            new PlainPaths(rules.files(), boundary, null, observed, Set.of())
                .toBytes(rules.commands().programsToJudge())));
  }

  @Test
  void whatTheTableAllowsTheJudgeAllows() throws Exception {
    Files.createDirectories(work.resolve("a/b"));
    Random random = new Random(1);
    int plainWrites = 0;
    for (int round = 0; round < 150; round++) {
      Settings settings =
          CheckedSettings.EMPTY
              .with(Key.DEFAULT_DENY_READ, random.nextInt(4) == 0)
              .with(Key.ALLOW_WRITE, random.nextInt(4) == 0 ? "a" : ".");
      for (int i = random.nextInt(5); i > 0; i--) {
        settings =
            settings.with(
                KEYS.get(random.nextInt(KEYS.size())),
                (random.nextInt(8) == 0 ? "/tmp/" : "") + path(random, PATTERNS));
      }
      Planned planned = plan(settings, random.nextBoolean(), Set.of());
      List<String> starts = List.of(work + "/", work + "/", work + "/a/", "/tmp/", "/dev/", "/");
      List<String> paths =
          Stream.generate(() -> starts.get(random.nextInt(starts.size())) + path(random, NAMES))
              .limit(200)
              .toList();

      List<Integer> rights = lookUp(planned.table, paths);

      for (int i = 0; i < paths.size(); i++) {
        ResolvedPath file =
            ResolvedPath.of(
                paths.subList(i, i + 1),
                ResolvedPath.State.PRESENT,
                new Fs.Status(0x8000, 1, 0, 0, 0, 0, 0, 0),
                0,
                -1);
        int judged =
            (planned.judge.read("read", file).allowed() ? READ : 0)
                | (planned.judge.change("write", file).allowed() ? WRITE : 0);
        assertThat(rights.get(i) & (READ | WRITE) & ~judged)
            .as("%s in round %d", paths.get(i), round)
            .isZero();
        plainWrites += (rights.get(i) & WRITE) == WRITE ? 1 : 0;
      }
    }
    assertThat(plainWrites).isGreaterThan(1000);
  }

  @Test
  void everydayPathsNeedNoQuestionUnlessTheyAreObserved() throws Exception {
    Settings settings =
        CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, ".").with(Key.DENY_READ, "**/*.pem");
    List<String> paths =
        Stream.of("src/Main.java", ".git/objects/ab/cd", "seen/file", "my.PEM")
            .map(name -> work + "/" + name)
            .toList();

    assertThat(lookUp(plan(settings, true, Set.of(work + "/seen")).table, paths))
        .containsExactly(READ | WRITE, READ | WRITE, READ, 0);
  }

  @Test
  void aGlobCostsQuestionsElsewhereOnlyIfAFolderCouldBeMovedIntoItsPlace() throws Exception {
    Files.createDirectories(work.resolve("a"));
    Files.createDirectories(work.resolve("b"));
    Settings grants = CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, List.of("a", "b"));
    List<String> paths = List.of(work + "/b/lib/x.js");

    for (boolean namespaces : List.of(true, false)) {
      assertThat(
              lookUp(
                  plan(grants.with(Key.DENY_WRITE, "a/*.js"), namespaces, Set.of()).table, paths))
          .containsExactly(READ | WRITE);
      for (String glob : List.of("a/new/*.js", "a/*/*.js", "a/**/*.js")) {
        assertThat(
                lookUp(plan(grants.with(Key.DENY_WRITE, glob), namespaces, Set.of()).table, paths))
            .as(glob)
            .containsExactly(READ);
      }
    }
  }

  @Test
  void besideAProtectedPathNoQuestionIsNeeded() throws Exception {
    Path table = plan(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "."), true, Set.of()).table;
    List<String> beside =
        Stream.of(".local/share/pnpm/store/x", ".claude/commands.d/x")
            .map(name -> work + "/" + name)
            .toList();
    List<String> within =
        Stream.of(".local/state/fence/journals/x", "a/.claude/commands/b/x")
            .map(name -> work + "/" + name)
            .toList();

    assertThat(lookUp(table, beside)).containsOnly(READ | WRITE);
    assertThat(lookUp(table, within)).containsOnly(READ);
  }

  @Test
  void noSpellingOfAProtectedPathThroughASymlinkIsPlain() throws Exception {
    Path table = plan(CheckedSettings.EMPTY.with(Key.ALLOW_WRITE, "."), true, Set.of()).table;
    List<String> paths =
        Stream.of("/", "//", "/./", "/.//./")
            .map(slash -> work + "/real/commands/x\t" + work + "/a/.claude" + slash + "commands/x")
            .toList();

    assertThat(lookUp(table, paths)).hasSize(4).allMatch(rights -> (rights & WRITE) == 0);
  }

  @Test
  void noCommandRuleConcernsAnExecWhoseNamesAreAllPlain() throws Exception {
    List<String> rules =
        List.of("git push", "npm publish", "tool", "to*l run", "*l", "a?", "cc | tool", "\u00e9");
    List<String> names =
        List.of(
            "cc cc cc cc cc cc cc cc as as as as git git-push tool tool-run tooool-run a? ab ssh sh busybox node python3.12 npm-cli.js ld-linux.so.2 mkfs.ext4 \u00e9"
                .split(" "));
    List<String> words =
        List.of("push", "publish", "run", "tool", "npm", "git", "-c", "cc | tool", "host.test");
    Random random = new Random(1);
    int plain = 0;
    int refused = 0;
    for (int round = 0; round < 60; round++) {
      Settings settings = CheckedSettings.EMPTY;
      for (int i = 0; i < 3; i++) {
        settings =
            settings.with(
                random.nextBoolean() ? Key.DENY_COMMANDS : Key.ASK_COMMANDS,
                rules.get(random.nextInt(rules.size())));
      }
      settings = random.nextBoolean() ? settings.with(Key.SSH_DENIED_HOSTS, "host.test") : settings;
      List<Integer> found = lookUp(plan(settings, true, Set.of()).table, names, "programs");
      CommandRules commands = CommandRules.of(settings);

      for (int i = 0; i < 500; i++) {
        List<Integer> three = random.ints(3, 0, names.size()).boxed().toList();
        List<String> argv = new ArrayList<>(List.of(names.get(three.get(0))));
        random.ints(random.nextInt(3), 0, words.size()).mapToObj(words::get).forEach(argv::add);
        Exec exec =
            new Exec(
                "/bin/" + names.get(three.get(1)),
                "/usr/bin/" + names.get(three.get(2)),
                argv,
                () -> "",
                List::of);
        CommandRules questions = commands.questions();
        boolean allowed =
            commands.checkExec(exec).verdict().allowed()
                && (questions == null || questions.checkExec(exec).verdict().allowed());
        boolean unasked = three.stream().allMatch(name -> found.get(name) == 1);

        assertThat(allowed || !unasked).as("%s in round %d", exec, round).isTrue();
        plain += unasked ? 1 : 0;
        refused += allowed ? 0 : 1;
      }
    }
    assertThat(List.of(plain, refused)).allMatch(count -> count > 1000);
  }
}
