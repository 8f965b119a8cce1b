package dev.fence.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChangesIT extends EndToEnd {
  @Test
  void aTrackedRunIsShownAndUndoneOnce() throws Exception {
    Path notes = write(project.resolve("notes"), "one\n");
    write(project.resolve(".git/HEAD"), "old\n");
    fence("--allow-write", ".", "--track-changes", "-c", "echo two >> notes; echo x > .git/HEAD")
        .exits(0);
    assertThat(home.resolve(".local/state/fence")).isNotEmptyDirectory();

    assertThat(fence("changes", "show").exits(0).out())
        .isEqualTo("modified .git/HEAD\nmodified notes\n");
    assertThat(fence("changes", "show", "--json").exits(0).out())
        .contains("\"formatVersion\": 1", "\"kind\": \"modified\"", notes.toString());
    assertThat(fence("changes", "show", "--diff").exits(0).out())
        .startsWith("diff --git a/notes b/notes\n")
        .endsWith("+two\n");

    write(notes, "mine\n");
    assertThat(fence("changes", "undo").exits(1).err()).contains(notes.toString(), "--force");
    assertThat(notes).hasContent("mine");
    fence("changes", "undo", "--force").exits(0);
    assertThat(notes).hasContent("one");

    write(notes, "again\n");
    fence("changes", "undo").exits(0);
    assertThat(notes).hasContent("again");
  }

  @Test
  void rollbackFollowsTheExitCodeOrTheAnswer() throws Exception {
    fence("--allow-write", ".", "--rollback", "on-failure", "-c", "touch failed; exit 3").exits(3);
    fence("--allow-write", ".", "--rollback", "on-failure", "touch", "passed").exits(0);
    List<String> ask = command("--allow-write", ".", "--rollback", "ask", "touch", "asked");
    assertThat(finish(inProject(ask), "y\n").exits(0).err()).contains("created asked");

    assertThat(project.toFile().list()).containsExactly("passed");
    fence("changes", "undo", "--back", "1").exits(0);
    assertThat(project).isEmptyDirectory();
    assertThat(fence("--rollback", "never", "true").exits(125).err()).contains("on-failure");
  }

  @Test
  void anUndoCompletesAfterKillsInTheRunAndInTheUndo() throws Exception {
    int files = 600;
    for (int i = 0; i < files; i++) {
      write(project.resolve("d/" + i), "text " + i);
    }
    String script = "for f in d/1*; do echo x > $f; done; rm d/[2-5]*; mv d e; echo; exec cat";
    Process run = start(inProject(command("--allow-write", ".", "--track-changes", "-c", script)));
    assertThat(run.getInputStream().read()).isEqualTo('\n');
    assertThat(fence("changes", "undo").exits(125).err()).contains("still going on");
    run.destroyForcibly().waitFor();

    Process undo = start(inProject(command("changes", "undo")));
    while (undo.isAlive() && !Files.exists(project.resolve("d"))) {
      Thread.sleep(1);
    }
    undo.destroyForcibly().waitFor();
    fence("changes", "undo").exits(0);

    assertThat(project.toFile().list()).containsExactly("d");
    try (Stream<Path> all = Files.list(project.resolve("d"))) {
      assertThat(all)
          .hasSize(files)
          .allSatisfy(file -> assertThat(file).hasContent("text " + file.getFileName()));
    }
  }
}
