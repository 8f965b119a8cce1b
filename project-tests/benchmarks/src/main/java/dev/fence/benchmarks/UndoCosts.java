package dev.fence.benchmarks;

import dev.fence.Checkpoint;
import dev.fence.Command;
import dev.fence.Result;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What tracking changes costs. The arguments are a scratch folder and the repository's root. */
final class UndoCosts {
  private static final String TREE =
      """
      mkdir 0 && (cd 0 && seq 1000 | xargs touch)
      for i in $(seq 199); do cp -al 0 $i; done
      """;
  private static final String EDITS = "for f in edited/*; do echo more >> $f; done";

  private UndoCosts() {}

  public static void main(String[] args) throws Exception {
    Path scratch = Path.of(args[0]).toRealPath();
    Path small = folder(scratch, "small", "true");
    Path large = folder(scratch, "large", TREE);
    launches(large);
    checkpointsAndUndos(small, large);
    removal(
        folder(scratch, "heavy", "mkdir d; for i in $(seq 64); do fallocate -l 16M d/$i; done"));
    build(
        folder(
            scratch,
            "maven",
            "cd '"
                + args[1]
                + "' && cp -R .mvn LICENSE pom.xml fence-* examples project-tests \"$OLDPWD\""));
  }

  private static Path folder(Path scratch, String name, String script) throws Exception {
    Path folder = Files.createDirectory(scratch.resolve(name));
    Programs.unconfined(folder, List.of("sh", "-ec", script));
    return folder;
  }

  private static Sandbox.Builder in(Path folder) {
    return Sandbox.builder().template("code").workingDirectory(folder);
  }

  private static Result run(Sandbox sandbox, Command command) {
    Result result = sandbox.run(command);
    if (result.exitCode() != 0) {
      throw new IllegalStateException(result + "\n" + result.stdout() + result.stderr());
    }
    return result;
  }

  private static void launches(Path large) throws Exception {
    try (Sandbox plain = in(large).build();
        Sandbox tracked = in(large).trackChanges().build()) {
      new InterleavedTimer()
          .add("tracked", () -> run(tracked, Command.of("true")))
          .add("untracked", () -> run(plain, Command.of("true")))
          .run(30, 100)
          .print("a tracked launch among 200,000 files", "tracked", "untracked", "1.05");
    }
  }

  private static void checkpointsAndUndos(Path small, Path large) throws Exception {
    try (Sandbox inSmall = in(small).trackChanges().build();
        Sandbox inLarge = in(large).trackChanges().build()) {
      new InterleavedTimer()
          .add("large", () -> takeCheckpoints(inLarge))
          .add("an empty tree", () -> takeCheckpoints(inSmall))
          .run(10, 21)
          .print("10,000 checkpoints among 200,000 files", "large", "an empty tree", "about 1");
      for (Sandbox sandbox : List.of(inSmall, inLarge)) {
        run(sandbox, Command.shell("mkdir edited && cd edited && seq 100 | xargs touch"));
      }
      new InterleavedTimer()
          .addTimed("large", () -> timeUndo(inLarge))
          .addTimed("among 100", () -> timeUndo(inSmall))
          .run(5, 15)
          .print("undoing 100 edits among 200,000 files", "large", "among 100", "about 1");
    }
  }

  private static void takeCheckpoints(Sandbox sandbox) {
    for (int i = 0; i < 10_000; i++) {
      var unused = sandbox.checkpoint();
    }
  }

  private static long timeUndo(Sandbox sandbox) {
    Checkpoint checkpoint = sandbox.checkpoint();
    run(sandbox, Command.shell(EDITS));
    long start = System.nanoTime();
    sandbox.rollback(checkpoint);
    return System.nanoTime() - start;
  }

  private static void removal(Path heavy) throws IOException, InterruptedException {
    Path journal = heavy.resolveSibling("journal");
    // A copy would pass this limit, and the removal would be refused.
    try (Sandbox sandbox =
        in(heavy).trackChanges().journalFolder(journal).limitJournal(1 << 20).build()) {
      long before = kilobytes(heavy, journal);
      run(sandbox, Command.of("rm", "-r", "d"));
      long grown = kilobytes(heavy, journal) - before;
      System.out.printf(
          Locale.ROOT,
          "| new disk space for removing 1 GB | %d kB | the folder, %d kB | %.2f | 0 |%n",
          grown,
          before,
          grown / (double) before);
    }
  }

  private static long kilobytes(Path folder, Path journal)
      throws IOException, InterruptedException {
    String total = "du -skc . \"$0\" | tail -1 | cut -f1";
    return Long.parseLong(
        Programs.unconfined(folder, List.of("sh", "-c", total, "" + journal)).strip());
  }

  private static void build(Path project) throws Exception {
    Command maven =
        Command.shell("mvn -o -q -B -Dquick -Dmaven.test.skip -pl fence-api clean package");
    try (Sandbox plain = in(project).template("maven").build();
        Sandbox tracked = in(project).template("maven").trackChanges().build()) {
      new InterleavedTimer()
          .add("tracked", () -> run(tracked, maven))
          .add("untracked", () -> run(plain, maven))
          .run(1, 3)
          .print("a tracked Maven build", "tracked", "untracked", "1.05");
    }
  }
}
