package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Command;
import dev.fence.Enforcement;
import dev.fence.Limit;
import dev.fence.Protection;
import dev.fence.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** The limit on disk space, and files that live in memory. No hog here writes over 150 MB. */
@EnabledOnOs(OS.LINUX)
final class DiskLimitTest extends Conformance {
  private static final long MEGABYTE = 1 << 20;

  private Sandbox limited() {
    return closeLater(writable().limitDisk(4 * MEGABYTE).timeout(PATIENCE).build());
  }

  @Test
  void filesCountTogetherWhereverTheyAreAndHoweverQuicklyTheCommandEnds() {
    Sandbox sandbox = limited();
    String fill =
        "d=$(mktemp -d -p \"${1:-$TMPDIR}\"); for i in $(seq $2); do"
            + " head -c 1000000 /dev/zero > $d/$i; done";

    for (String folder : List.of(work.toString(), "", "/tmp", "/dev/shm")) {
      assertThat(fails(sandbox.run(sh(fill, folder, 5))).limit()).as(folder).contains(Limit.DISK);
      succeeds(sandbox.run(sh(fill, folder, 3)));
    }
    assertThat(sandbox.enforcement().level(Protection.DISK_LIMIT))
        .isEqualTo(Enforcement.Level.SUPERVISED);
    succeeds(writable().limitDisk(MEGABYTE).waive(Protection.DISK_LIMIT).run(sh(fill, work, 2)));
  }

  @Test
  void spaceCountsAlsoWhereNoNameLeadsToIt() {
    Sandbox sandbox = limited();
    List<String> hogs =
        List.of(
            "fd = new('gone'); os.unlink('gone'); time.sleep(0.05); os.write(fd, data)",
            "os.write(os.open('.', os.O_TMPFILE | os.O_RDWR), data)",
            "os.mkdir('a'); fd = new('a/f'); os.rename('a', 'b'); os.write(fd, data)",
            "os.posix_fallocate(new('reserved'), 0, len(data))",
            "os.write(new('most'), bytes(4000000))\nfor i in range(500): os.close(new(str(i)))");

    for (String hog : hogs) {
      Command command =
          python(
              "import os, time\ndata = b'x' * (6 << 20)\n"
                  + "def new(name): return os.open(name, os.O_CREAT | os.O_RDWR)\n"
                  + hog
                  + "\ntime.sleep(600)");
      assertThat(sandbox.run(command).limit()).as(hog).contains(Limit.DISK);
    }
  }

  @Test
  void onlyWhatTheCommandAddsAndKeepsCounts() throws IOException {
    Files.write(work.resolve("old"), new byte[8 << 20]);
    String script =
        """
        echo more >> old; mv old moved; head -c 8000000 /dev/zero > moved; truncate -s 1G sparse
        for i in 1 2 3 4; do head -c 3000000 /dev/zero > scratch; sleep 0.03; rm scratch; done
        """;

    succeeds(limited().run(sh(script)));
  }

  @Test
  void filesInSharedMemoryCountAsMemory() {
    Sandbox sandbox = closeLater(sandbox().limitMemory(60 * MEGABYTE).timeout(PATIENCE).build());
    String fill = "head -c $1 /dev/zero > $(mktemp -p /dev/shm); sleep $2";

    assertThat(sandbox.run(sh(fill, 150 * MEGABYTE, 600)).limit()).contains(Limit.MEMORY);
    succeeds(sandbox.run(sh(fill, 30 * MEGABYTE, 0.05)));
  }
}
