package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Change;
import dev.fence.Checkpoint;
import dev.fence.Command;
import dev.fence.Sandbox;
import dev.fence.SandboxedProcess;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Random calls, checkpoints, kills and rollbacks, against a description of the tree. */
class RandomUndoTest extends Conformance {
  private static final int ROUNDS = Integer.getInteger("dev.fence.conformance.rounds", 25);

  private static final String CALLS =
      """
      import ctypes, mmap, os, random, stat, sys
      r = random.Random(int(sys.argv[1]))
      linux = sys.platform == 'linux'
      names = [b'a', b'b', b'c', b'd \\xff' if linux else b'd d']
      def place():
          path = b'.'
          while True:
              path += b'/' + r.choice(names)
              if os.path.islink(path) or not os.path.isdir(path) or r.random() < 0.3 or len(path) > 30:
                  return path
      def plain(path):
          if os.path.lexists(path) and not stat.S_ISREG(os.lstat(path).st_mode):
              raise OSError()
          return path
      def direct(path):
          if os.path.islink(path):
              raise OSError()
          return path
      def write(p, q):
          with open(plain(p), r.choice(['wb', 'ab', 'r+b'])) as f:
              f.write(r.randbytes(r.randrange(20)))
      def mapped(p, q):
          s = os.stat(plain(p))
          with open(p, 'r+b') as f, mmap.mmap(f.fileno(), 0) as m:
              m[0] ^= 1
          os.utime(p, ns=(s.st_atime_ns, s.st_mtime_ns))
      def unnamed(p, q):
          fd = os.open('.', os.O_TMPFILE | os.O_WRONLY, 0o644)
          os.link('/proc/self/fd/%d' % fd, p, src_dir_fd=fd, follow_symlinks=True)
          os.write(fd, b'late')
          os.close(fd)
      def remove(p, q):
          if os.path.isdir(p) and not os.path.islink(p):
              for name in os.listdir(p):
                  remove(p + b'/' + name, q)
              os.rmdir(p)
          else:
              os.unlink(p)
      calls = [write] * 5 + [mapped, remove, remove] + [lambda p, q: os.mkdir(p)] * 3 + [os.rename] * 4 + [
          lambda p, q: os.link(plain(p), q),
          lambda p, q: os.link(plain(p), q),
          lambda p, q: os.symlink(r.choice(names) + r.choice([b'', b'/']) if linux else b'a', p),
          lambda p, q: os.truncate(plain(p), r.randrange(9000)),
          lambda p, q: os.chmod(direct(p), r.choice([0o700, 0o755, 0o750, 0o555])),
          lambda p, q: os.utime(p, ns=(1, r.randrange(10 ** 9) * 10 ** 9), follow_symlinks=False),
      ]
      if linux:
          calls += [
              unnamed,
              lambda p, q: os.mkfifo(p, 0o700),
              lambda p, q: ctypes.CDLL(None).renameat2(-100, p, -100, q, 2),
              lambda p, q: os.setxattr(direct(p), 'user.' + r.choice('xy'), r.randbytes(3)),
              lambda p, q: os.removexattr(direct(p), 'user.x'),
          ]
      os.umask(0o022)
      # With the owner's permissions on, describing the tree changes nothing in it.
      real_open = os.open
      open = lambda p, m, open=open: open(p, m, opener=lambda p, f: real_open(p, f, 0o755))
      os.open = lambda p, f, m: real_open(p, f, 0o755)
      for i in range(int(sys.argv[2])):
          if i == 20:
              print(flush=True)
          try:
              r.choice(calls)(place(), place())
          except (OSError, ValueError):
              pass
      """;

  @Test
  void aRollbackGivesTheTreeOfItsCheckpoint() throws Exception {
    play(1, outside);
  }

  @Test
  void soItDoesWithTheJournalOnAnotherFileSystem() throws Exception {
    play(2, TestHost.isLinux() ? newFolderIn("/dev/shm") : outside);
  }

  private void play(long seed, Path journal) throws Exception {
    Random random = new Random(seed + Long.getLong("dev.fence.conformance.seed", 0));
    TestHost.run(new ProcessBuilder(calls(random, 150).argv()).directory(work.toFile()));
    Map<String, String> original = Trees.describeWithLinkCounts(work);
    Sandbox sandbox = closeLater(writable().trackChanges().journalFolder(journal).build());
    List<Checkpoint> checkpoints = new ArrayList<>(List.of(sandbox.checkpoint()));
    List<Map<String, String>> trees = new ArrayList<>(List.of(Trees.describe(work)));
    Map<String, String> tree = trees.get(0);

    for (int round = 0; round < ROUNDS / 3; round++) {
      boolean killed = random.nextInt(3) == 0;
      SandboxedProcess process = sandbox.start(calls(random, killed ? 1_000_000 : 60));
      if (killed) {
        assertThat(process.getInputStream().read()).isEqualTo('\n');
        process.destroyForcibly();
      }
      List<Change> changes = process.result().changes();
      assertThat(process.exitValue()).isEqualTo(killed ? 137 : 0);
      Map<String, String> before = tree;
      tree = Trees.describe(work);
      assertReported(changes, before, tree);

      int back = random.nextInt(checkpoints.size());
      assertReported(sandbox.changesSince(checkpoints.get(back)), trees.get(back), tree);
      if (random.nextInt(3) == 0) {
        sandbox.rollback(checkpoints.get(back));
        tree = Trees.describe(work);
        assertThat(tree).as("round %d", round).isEqualTo(trees.get(back));
        checkpoints.subList(back + 1, checkpoints.size()).clear();
        trees.subList(back + 1, trees.size()).clear();
      } else if (random.nextBoolean()) {
        checkpoints.add(sandbox.checkpoint());
        trees.add(tree);
      }
    }
    sandbox.rollback();
    assertThat(Trees.describeWithLinkCounts(work)).isEqualTo(original);
  }

  private static Command calls(Random random, int count) {
    return python(CALLS, random.nextInt(1 << 30), count);
  }

  /** A file that was changed through one of its names is reported under that name alone. */
  private static void assertReported(
      List<Change> changes, Map<String, String> before, Map<String, String> after) {
    Set<String> expected = new TreeSet<>();
    Set<String> linked = new TreeSet<>();
    Set<String> paths = new TreeSet<>(before.keySet());
    paths.addAll(after.keySet());
    for (String path : paths) {
      String was = before.get(path);
      String is = after.get(path);
      if (was == null || is == null) {
        expected.add((was == null ? "created " : "deleted ") + path);
      } else if (!was.split("\t", 2)[0].equals(is.split("\t", 2)[0])) {
        (hasOtherName(was, before) ? linked : expected).add("modified " + path);
      }
    }
    Set<String> reported = new TreeSet<>();
    for (Change change : changes) {
      String line = change.toString().replaceFirst(" ", " ./").replaceFirst("/(\\./)?$", "");
      reported.add(line.replace("\\xff", "\\udcff"));
    }
    reported.removeAll(linked);
    assertThat(reported).isEqualTo(expected);
  }

  private static boolean hasOtherName(String description, Map<String, String> tree) {
    return tree.values().stream().filter(description::equals).count() > 1;
  }
}
