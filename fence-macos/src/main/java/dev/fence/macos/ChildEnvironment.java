package dev.fence.macos;

import static dev.fence.macos.SearchPath.shellWord;

import dev.fence.spi.Egress;
import dev.fence.spi.Launch;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Points a command at its temp folder and its proxy. Nothing here confines it. */
final class ChildEnvironment {
  private static final String JAVA_OPTIONS = "JAVA_TOOL_OPTIONS";
  private static final List<String> SSH_PROGRAMS = List.of("ssh", "scp", "sftp");

  private final Launch launch;
  private final CommandFolder scratch;
  private final List<Integer> proxy;

  ChildEnvironment(Launch launch, CommandFolder scratch, Profile.Ports ports) {
    this.launch = launch;
    this.scratch = scratch;
    this.proxy = ports.proxy();
  }

  /** Returns the variables that are added to the command's own, or replace them. */
  Map<String, String> additions() {
    Map<String, String> added = new LinkedHashMap<>();
    // The short spelling leaves more room for the names of sockets.
    String temp = scratch.temp().replaceFirst("^/private/var/", "/var/");
    added.put("TMPDIR", temp);
    // Neither zsh nor Claude Code goes by TMPDIR.
    added.put("TMPPREFIX", temp + "/zsh");
    added.put("CLAUDE_CODE_TMPDIR", temp);
    added.put("xcrun_db", scratch.toolCache());
    if (!proxy.isEmpty()) {
      // Node's own fetch ignores the proxy variables without this one.
      added.put("NODE_USE_ENV_PROXY", "1");
      added.putAll(Egress.proxyVariables(launch.rules(), proxy.get(0), proxy.get(1)));
    }
    Map<String, String> given = launch.environment();
    added.keySet().removeAll(given.keySet());
    // Moves the per-user temp folder, where JVMs keep their attach sockets. Opening the real one
    // would let a command load an agent into any JVM of this user.
    // The source for this variable is Chromium's sandboxed_process_launcher_delegate.h.
    added.put("DIRHELPER_USER_DIR_SUFFIX", PathText.name(scratch.temp()));
    // Of two settings of a property, the later one wins.
    String options = javaOptions(temp) + " " + given.getOrDefault(JAVA_OPTIONS, "");
    added.put(JAVA_OPTIONS, options.strip());
    if (wrapsSsh()) {
      added.put("PATH", searchPath().after(scratch.programs()));
    }
    return added;
  }

  private String javaOptions(String temp) {
    List<String> properties = new ArrayList<>();
    properties.add("java.io.tmpdir=" + (temp.contains(" ") ? '"' + temp + '"' : temp));
    // A dual-stack socket connects to ::ffff:127.0.0.1, which no profile can name.
    properties.add("java.net.preferIPv4Stack=true");
    if (!proxy.isEmpty()) {
      for (String client : List.of("http.proxy", "https.proxy", "socksProxy")) {
        properties.add(client + "Host=127.0.0.1");
        properties.add(client + "Port=" + proxy.get(client.startsWith("http") ? 0 : 1));
      }
      // Maven 3.9 ignores those properties without the first of these, and 3.10 without the second.
      properties.add("aether.connector.http.useSystemProperties=true");
      properties.add("aether.transport.apache.useSystemProperties=true");
    }
    return "-D" + String.join(" -D", properties);
  }

  /** Returns the program and its arguments, as {@code sandbox-exec} is to execute them. */
  List<String> argv() {
    List<String> argv = new ArrayList<>();
    // macOS strips these from a system program such as sandbox-exec, so they go around it.
    launch
        .environment()
        .forEach(
            (name, value) -> {
              if (name.startsWith("DYLD_")) {
                argv.add(name + "=" + value);
              }
            });
    if (!argv.isEmpty()) {
      if (launch.program().contains("=")) {
        throw Text.invalid(
            "program",
            launch.program(),
            "with DYLD_ variables its path may not hold =; link to it");
      }
      argv.add(0, "/usr/bin/env");
    }
    argv.add(launch.program());
    if (wrapsSsh() && SSH_PROGRAMS.contains(PathText.name(launch.program()))) {
      argv.addAll(List.of("-o", sshOption()));
    }
    argv.addAll(launch.argv().subList(1, launch.argv().size()));
    return argv;
  }

  /** OpenSSH reads no proxy variable, so scripts of the same names lead its programs there. */
  void writeSshWrappers() throws IOException {
    for (String name : wrapsSsh() ? SSH_PROGRAMS : List.<String>of()) {
      Optional<String> real = searchPath().find(name);
      if (real.isPresent()) {
        String line = "exec " + shellWord(real.get()) + " -o " + shellWord(sshOption()) + " \"$@\"";
        SearchPath.writeScript(PathText.child(scratch.programs(), name), line);
      }
    }
  }

  private boolean wrapsSsh() {
    return !proxy.isEmpty() && launch.network().isOpen();
  }

  private String sshOption() {
    return "ProxyCommand=/usr/bin/nc -X 5 -x 127.0.0.1:" + proxy.get(1) + " %h %p";
  }

  private SearchPath searchPath() {
    return new SearchPath(launch.environment(), launch.directory());
  }
}
