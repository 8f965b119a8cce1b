package dev.fence.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** sandbox-runtime, for comparison. The variable {@code SRT} names its command. */
final class SandboxRuntime implements AutoCloseable {
  static final String NAME = "sandbox-runtime";

  /** Launches {@code true} through the library for each byte of input, and echoes the status. */
  private static final String LAUNCHER =
      """
      const {SandboxManager: manager} = await import(process.argv[1]);
      const {spawnSync} = await import('node:child_process');
      await manager.initialize(JSON.parse(process.argv[2]));
      for await (const request of process.stdin) {
        const line = await manager.wrapWithSandbox('true');
        process.stdout.write(String(spawnSync(line, {shell: true}).status === 0 ? 0 : 1));
      }
      await manager.reset();
      """;

  private final Path command;
  private final Path settings;
  private final List<Process> launchers = new ArrayList<>();

  private SandboxRuntime(Path command, Path settings) {
    this.command = command;
    this.settings = settings;
  }

  /**
   * Returns it, if it is installed, with a policy that allows these hosts and is like {@code code}
   * for files.
   */
  static Optional<SandboxRuntime> find(String... hosts) throws IOException {
    String command = System.getenv("SRT");
    if (command == null) {
      return Optional.empty();
    }
    String policy =
        """
        {"network": {"allowedDomains": %s, "deniedDomains": []},
         "filesystem": {"denyRead": ["~/.ssh", "~/.aws", "~/.gnupg", "~/.config/gh"],
                        "allowWrite": [".", "~/.cache", "~/.npm", "~/.m2"], "denyWrite": []}}"""
            .formatted(List.of(hosts).stream().map(host -> '"' + host + '"').toList());
    Path settings = Files.writeString(Files.createTempFile("srt", ".json"), policy);
    return Optional.of(new SandboxRuntime(Path.of(command).toRealPath(), settings));
  }

  List<String> wrap(List<String> argv) {
    List<String> all = new ArrayList<>(List.of(command + "", "--settings", settings + "", "--"));
    all.addAll(argv);
    return all;
  }

  /** Returns the launch of {@code true} from a Node process that stays warm. */
  InterleavedTimer.Work warmLaunch(Path directory) throws IOException {
    String library = command.resolveSibling("index.js").toString();
    String policy = Files.readString(settings, UTF_8);
    Process node =
        new ProcessBuilder("node", "--input-type=module", "-e", LAUNCHER, library, policy)
            .directory(directory.toFile())
            .redirectError(Redirect.INHERIT)
            .start();
    launchers.add(node);
    return () -> {
      node.getOutputStream().write('\n');
      node.getOutputStream().flush();
      if (node.getInputStream().read() != '0') {
        throw new IllegalStateException(NAME + " could not launch true");
      }
    };
  }

  @Override
  public void close() throws IOException {
    for (Process node : launchers) {
      node.getOutputStream().close();
      var unused = node.onExit().join();
    }
    Files.delete(settings);
  }
}
