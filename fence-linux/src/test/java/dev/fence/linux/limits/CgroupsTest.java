package dev.fence.linux.limits;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where a cgroup of version 2 is made, on a model of the kernel's files. */
@EnabledOnOs(OS.LINUX)
final class CgroupsTest {
  @Test
  void aSiblingServesWhereTheJvmHasNoLimit(@TempDir Path slice) throws IOException {
    assertThat(parentFor(cgroup(slice, "main"))).isEqualTo(slice.toString());
  }

  @ParameterizedTest
  @CsvSource({
    "pids.max, 512",
    "memory.max, 1000000",
    "memory.high, 1000000",
    "memory.swap.max, 0",
    "cpu.max, 50000 100000",
    "io.max, 8:0 rbps=max wbps=1000",
    "cpuset.cpus, 0-1"
  })
  void noLimitOfTheJvmIsLeftBehind(String file, String value, @TempDir Path slice)
      throws IOException {
    Path own = cgroup(slice, "main");
    Files.writeString(own.resolve(file), value + "\n");
    assertThat(parentFor(own)).isNull();
  }

  @Test
  void aServiceIsNeverLeft(@TempDir Path slice) throws IOException {
    assertThat(parentFor(cgroup(slice, "app.service"))).isNull();
  }

  private static @Nullable String parentFor(Path own) {
    return Cgroups.unifiedParent(own.toString(), Controller.MEMORY);
  }

  private static Path cgroup(Path slice, String name) throws IOException {
    Files.writeString(slice.resolve("cgroup.subtree_control"), "cpu memory pids\n");
    Files.writeString(slice.resolve("cgroup.procs"), "");
    Path own = Files.createDirectory(slice.resolve(name));
    Files.writeString(own.resolve("cgroup.procs"), "");
    Files.writeString(own.resolve("pids.max"), "max\n");
    Files.writeString(own.resolve("cpu.max"), "max 100000\n");
    Files.writeString(own.resolve("io.max"), "");
    Files.writeString(own.resolve("cpuset.cpus"), "\n");
    return own;
  }
}
