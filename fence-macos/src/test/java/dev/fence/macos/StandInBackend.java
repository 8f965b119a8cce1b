package dev.fence.macos;

import dev.fence.Protection;
import dev.fence.Sandbox;
import dev.fence.macos.kernel.LibprocTable;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.spi.Backend;
import dev.fence.spi.Launch;
import dev.fence.spi.OpenSession;
import dev.fence.spi.ProtectionStatus;
import dev.fence.spi.Running;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The real backend with STAND-INS for {@code sandbox-exec}, {@code log} and {@code getconf}. It
 * runs the whole launch path, and confines nothing.
 */
public final class StandInBackend implements Backend {
  private static volatile Trials current;

  private final Backend real = new SeatbeltBackend(current);

  /** Puts the stand-ins in a folder, and has the backend use them from now on. */
  static Trials install(Path folder) throws IOException {
    for (String name : List.of("sandbox-exec", "log", "getconf", "netstat")) {
      try (InputStream script = StandInBackend.class.getResourceAsStream("stand-in.sh")) {
        Files.copy(script, folder.resolve(name));
      }
      Files.setPosixFilePermissions(
          folder.resolve(name), PosixFilePermissions.fromString("rwx------"));
    }
    for (String name : List.of("T", "C", "0")) {
      Files.createDirectory(folder.resolve(name));
    }
    Files.createFile(folder.resolve("system.log"));
    return use(folder);
  }

  static Trials use(Path folder) {
    String lsof = Files.exists(Path.of("/usr/bin/lsof")) ? "/usr/bin/lsof" : Tools.MAC_OS.lsof();
    current =
        new Trials(
            new Tools(
                folder + "/sandbox-exec",
                folder + "/log",
                folder + "/getconf",
                lsof,
                folder + "/netstat"),
            System.getProperty("os.name").startsWith("Mac") ? LibprocTable::new : ProcfsTable::new);
    return current;
  }

  static Sandbox.Builder builder() {
    return Sandbox.builder().backend("stand-in");
  }

  /** Runs a script under the stand-ins in a folder, for a test to kill this JVM meanwhile. */
  public static void main(String[] arguments) {
    use(Path.of(arguments[0]));
    builder().run("/bin/sh", "-c", arguments[1]);
  }

  @Override
  public String name() {
    return "stand-in";
  }

  @Override
  public int rank() {
    return Integer.MAX_VALUE;
  }

  @Override
  public boolean suitsThisSystem() {
    return false;
  }

  /** The real trial would find out that nothing is confined. */
  @Override
  public Optional<String> problem() {
    return Optional.empty();
  }

  @Override
  public PathContext.TempSpace tempSpace() {
    return real.tempSpace();
  }

  @Override
  public Map<Protection, ProtectionStatus> enforcement(Rules rules) {
    return real.enforcement(rules);
  }

  @Override
  public String explain(Launch launch) {
    return real.explain(launch);
  }

  @Override
  public Running start(Launch launch) {
    return real.start(launch);
  }

  @Override
  public OpenSession open(Launch opening) {
    return real.open(opening);
  }
}
