package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A program that changes what a path means while its call is checked gets nothing by it. */
@EnabledOnOs(OS.LINUX)
class RaceTest extends Conformance {
  /** For each way and call, of which there are 136. */
  private static final int TRIES = Integer.getInteger("dev.fence.conformance.tries", 40);

  /** Enough for a race that nothing prevents to be won. It ends at the first win. */
  private static final int TRIES_TO_WIN = 200_000;

  private static final String LAYOUT =
      """
      import os, socket, sys
      os.chdir(sys.argv[1])
      for folder, note in (('ok', 'open'), ('sub/.git/hooks', 'secret')):
          os.makedirs(folder)
          open(folder + '/note', 'w').write(note)
          open(folder + '/file', 'w').write('original')
          os.setxattr(folder + '/file', 'user.kept', b'')
      os.mkdir('y')
      decoy = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
      decoy.bind('sub/.git/hooks/socket')
      while True: decoy.recv(1)
      """;

  private Path layOut() throws Exception {
    startDecoy(python(LAYOUT, work));
    Path racer = Resources.compile("racer", outside);
    eventually("the decoy listens", () -> Files.exists(work.resolve("sub/.git/hooks/socket")));
    return racer;
  }

  private static List<String> race(Sandbox.Builder builder, Object... argv) {
    return succeeds(builder.run(sh("exec \"$@\"", argv))).lines().toList();
  }

  @Test
  void noCallGetsThroughByASwappedLinkFolderBufferOrDescriptor() throws Exception {
    Path racer = layOut();
    int races = TestHost.movesBetweenFolders() ? 108 : 91;

    assertThat(race(writable().denyRead("**/hooks/note").denyWrite("**/hooks/file"), racer, TRIES))
        .hasSize(races)
        .allMatch(line -> line.matches(".* [1-9]\\d* held"));
    assertThat(work.resolve("sub/.git/hooks").toFile().list())
        .containsOnly("file", "note", "socket");
    assertThat(work.resolve("sub/.git/hooks/file")).hasContent("original");

    Sandbox.Builder lifted = writable().allowProtected("git-hooks").allowAllUnixSockets();
    assertThat(race(lifted, racer, TRIES_TO_WIN))
        .hasSize(races)
        .allMatch(line -> line.endsWith("through"));
  }

  @ParameterizedTest
  @CsvSource({".claude, settings.json", "absent, kept.txt", "vault, my.key", "keys, any"})
  void noFileIsMadeInAFolderAsThatIsMovedToWhereItIsDenied(String folder, String name)
      throws Exception {
    Path racer = layOut();
    int races = TestHost.movesBetweenFolders() ? 7 : 5;
    Sandbox.Builder guarded = writable().denyWrite("absent/kept.txt", "**/vault/*.key", "keys/*");

    assertThat(race(guarded, racer, TRIES, folder, name))
        .hasSize(races)
        .allMatch(line -> line.endsWith("held"));
    assertThat(race(writable().allowProtected("agent-settings"), racer, TRIES_TO_WIN, folder, name))
        .hasSize(races)
        .allMatch(line -> line.endsWith("through"));
  }
}
