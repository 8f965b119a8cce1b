package dev.fence.config.template;

import dev.fence.config.Account;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Restates {@code privateHome} as rules and variables. */
public final class PrivateHome {
  /** Version managers find their toolchains by these variables, or else below {@code HOME}. */
  private static final Map<String, String> TOOLCHAINS =
      Map.of(
          "ASDF_DATA_DIR", ".asdf",
          "MISE_DATA_DIR", ".local/share/mise",
          "NVM_DIR", ".nvm",
          "PYENV_ROOT", ".pyenv",
          "RBENV_ROOT", ".rbenv",
          "RUSTUP_HOME", ".rustup",
          "SDKMAN_DIR", ".sdkman",
          "UV_PYTHON_INSTALL_DIR", ".local/share/uv/python",
          "VOLTA_HOME", ".volta");

  /** Where installers put the programs that a folder on the {@code PATH} links to. */
  private static final List<String> INSTALLED =
      List.of(
          ".bun/install/global",
          ".local/pipx",
          ".local/share/claude",
          ".local/share/pipx",
          ".local/share/uv/tools");

  /** Each would lead a tool back into the real home. */
  private static final List<String> OWN_FOLDERS =
      List.of(
          ("XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME CLAUDE_CONFIG_DIR CODEX_HOME"
                  + " COPILOT_HOME COPILOT_PKG_CACHE_HOME GEMINI_CLI_HOME CARGO_HOME GOPATH GOMODCACHE GOCACHE"
                  + " GIT_CONFIG_GLOBAL PIP_CACHE_DIR npm_config_cache NPM_CONFIG_CACHE ZDOTDIR")
              .split(" ", -1));

  private final PathContext around;
  private final Account account;
  private final String folder;

  /** Resolves the folder that the settings name. */
  public PrivateHome(Settings settings, PathContext around, Account account) {
    this.around = around;
    this.account = account;
    String name = settings.text(Key.PRIVATE_HOME).orElseThrow();
    RealPath real = around.resolve(name);
    folder = real.path();
    if (real.links().keySet().stream()
        .anyMatch(link -> PathText.isWithin(link, around.directory()))) {
      throw Text.invalid(
          "private home",
          name,
          "a command could have made the symlink on its way; give the real path");
    }
    if (PathText.isWithin(around.home(), folder)) {
      throw Text.invalid("private home", name, "it holds your real home; name a new folder");
    }
  }

  /** Creates the folder if it is absent, and gives it the user's identity and mirrors. */
  public void prepare() {
    new HomeSeed(folder, account).plant();
  }

  /** Returns the settings with the rules and variables that make this folder the home. */
  public Settings appliedTo(Settings settings) {
    FileRules written = new FileRules(settings, around);
    List<String> readable = new ArrayList<>();
    for (String path : neededToRun()) {
      RealPath real = RealPath.onHost("/", path);
      // A grant of a longer path would open what the policy denies.
      if (PathText.isWithin(real.path(), around.home())
          && !real.path().equals(around.home())
          && Files.exists(PathText.toPath(real.path()))
          && (written.checkRead(real).allowed() || !written.checkRead(real).explicit())) {
        readable.add(Glob.escape(path));
      }
    }
    return withVariables(settings)
        .with(Key.DENY_READ, "~")
        .with(Key.ALLOW_READ, readable)
        .with(Key.ALLOW_WRITE, Glob.escape(folder));
  }

  private List<String> neededToRun() {
    List<String> paths = new ArrayList<>(toolchains().values());
    paths.addAll(List.of(around.directory(), System.getProperty("java.home")));
    paths.add(account.folder("JAVA_HOME", "/"));
    INSTALLED.forEach(path -> paths.add(PathText.child(around.home(), path)));
    for (String entry : account.variable("PATH").split(":", -1)) {
      if (entry.startsWith("/")) {
        paths.add(entry);
        for (String beside :
            entry.endsWith("/bin") ? List.of("lib", "libexec", "include") : List.<String>of()) {
          paths.add(PathText.child(PathText.parent(entry), beside));
        }
      }
    }
    return paths;
  }

  private Map<String, String> toolchains() {
    Map<String, String> found = new TreeMap<>();
    TOOLCHAINS.forEach(
        (variable, usual) -> {
          String path = account.folder(variable, PathText.child(around.home(), usual));
          if (Files.isDirectory(PathText.toPath(path))) {
            found.put(variable, path);
          }
        });
    return found;
  }

  private Settings withVariables(Settings settings) {
    Map<String, String> variables = toolchains();
    // A JVM asks the system for the home folder, not HOME.
    variables.put("GRADLE_USER_HOME", folder + "/.gradle");
    if (folder.matches("[^\\s*?\\[]+")) {
      variables.put(
          "MAVEN_OPTS", (account.variable("MAVEN_OPTS") + " -Duser.home=" + folder).strip());
    }
    variables.putAll(settings.map(Key.SET_ENV));
    OWN_FOLDERS.stream()
        .filter(name -> PathText.isWithin(variables.getOrDefault(name, ""), account.home()))
        .forEach(variables::remove);
    variables.put("HOME", folder);
    Settings changed = settings.without(Key.SET_ENV).with(Key.DENY_ENV, OWN_FOLDERS);
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      changed = changed.withEntry(Key.SET_ENV, variable.getKey(), variable.getValue());
    }
    return changed;
  }
}
