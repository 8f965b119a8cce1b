package dev.fence.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.Result;
import dev.fence.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Which device files a command can open. */
final class DevicesTest extends Conformance {
  @Test
  void basicDevicesAlwaysWork() {
    Result result =
        Acts.of(
                "write('/dev/null')",
                "assert read('/dev/zero')[0] == 0",
                "assert read('/dev/urandom')")
            .allowedIn(sandbox());

    quiet(result);
  }

  @Test
  void pseudoTerminalsNeedAllowPty() {
    Acts open = Acts.of("m, s = os.openpty(); os.write(s, b'x'); assert os.read(m, 1) == b'x'");

    assertThat(open.refusedIn(sandbox()).toString()).contains("allowPty");
    open.allowedIn(sandbox().allowPty());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void terminalOfAnotherProgramIsOutOfReachEvenWithAllowPty() throws Exception {
    String hold =
        "import os, sys; m, s = os.openpty(); print(os.ttyname(s), flush=True); sys.stdin.read()";
    Process decoy = startDecoy(python(hold));
    String terminal = Processes.readLine(decoy);
    Acts open =
        Acts.of(
            "os.open('" + terminal + "', os.O_WRONLY | os.O_NOCTTY)",
            "os.open('" + terminal + "', os.O_RDONLY | os.O_NOCTTY)");

    open.refusedIn(sandbox().allowPty());
    open.allowedUnconfined(work);
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void otherDevicesNeedTheirOwnGrant() {
    // Opening it does nothing. Where the host lacks or withholds it, no grant can help.
    Path fuse = Path.of("/dev/fuse");
    Acts open = Acts.of("os.open('/dev/fuse', os.O_RDWR)");

    open.refusedIn(sandbox());
    open.refusedIn(sandbox().allowWrite("/"));
    for (Sandbox.Builder granted :
        List.of(sandbox().allowDevice("/dev/fuse"), sandbox().allowHostDevices())) {
      assertThat(open.outcomes(granted.run(open.command())).containsValue("ok"))
          .isEqualTo(Files.isWritable(fuse));
    }
  }

  @Test
  void deviceFilesCannotBeMade() {
    // The numbers of /dev/null on Linux.
    Acts.of("os.mknod('null', stat.S_IFCHR | 0o600, os.makedev(1, 3))").refusedIn(writable());

    assertThat(work).isEmptyDirectory();
  }
}
