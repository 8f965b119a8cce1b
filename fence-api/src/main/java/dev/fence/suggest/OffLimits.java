package dev.fence.suggest;

import dev.fence.config.Account;
import dev.fence.config.template.Template;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.FileRules;
import dev.fence.rules.file.Glob;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** What is never suggested, however often a command asks: it chose what to be refused. */
final class OffLimits {
  /** Beside those of the template. */
  private static final List<String> SECRETS =
      List.of(
          "~/{.npmrc,.yarnrc.yml,.docker,.config/gh,.config/op,.config/rclone,.config/pip,.pip}",
          "~/{.m2/settings.xml,.m2/settings-security.xml,.gradle/gradle.properties}",
          "~/{.claude.json,.codex/auth.json,.gemini/oauth_creds.json,.cache/huggingface/token}",
          "~/{.mozilla,.config/google-chrome,.config/chromium,.pki,.Xauthority}",
          "~/.*_history",
          "/{etc/shadow,etc/gshadow,etc/ssl/private,run/secrets,proc,sys}",
          "/**/{.env,.env.*,.ssh,.gnupg,.aws,.netrc,.npmrc,.pypirc,.git-credentials}",
          "/**/{id_rsa*,id_ecdsa*,id_ed25519*,*.pem,*.key,*.p12,*.pfx,*.jks,*.keystore}",
          "/**/{credentials,credentials.json,.credentials.json}");

  /** What the host runs or obeys, beside the built-in protections. */
  private static final List<String> CODE =
      List.of(
          // Containers keep projects in /usr/src.
          "/usr/{bin,sbin,lib,lib32,lib64,libexec,include,local,share}",
          "/{etc,bin,sbin,lib,lib32,lib64,boot,run,var/spool,System,Library}",
          "~/{bin,.local/bin,.local/lib,.cargo/bin,go/bin,.cargo/config.toml,.cargo/env}",
          "~/{.config/autostart,.config/systemd,.config/environment.d,.config/nvim,.vim}",
          "~/{.config/git,.config/fish,.config/fence,.local/share/systemd,Library/LaunchAgents}",
          "~/{.local/share/applications,.xprofile,.xinitrc,.oh-my-zsh,.bashrc.d,.tmux.conf}",
          "~/{.mavenrc,.m2/extensions.xml,.m2/toolchains.xml,.yarnrc}",
          "~/.gradle/{init.d,init.gradle,init.gradle.kts}",
          "~/{.claude/plugins,.claude/skills,.claude/shell-snapshots,.codex/rules}");

  /** Whoever talks to these can run code outside, or use the user's keys. */
  private static final Pattern CONTROL_SOCKET =
      Pattern.compile(
          "(?i)docker|podman|containerd|crio|lxd|incus|libvirt|snapd|systemd|bus(_socket)?$"
              + "|dbus|ssh|agent|gnupg|keyring|x11|wayland|tmux|screen|vscode|nvim|emacs|launchd");

  private final FileRules guard;

  OffLimits(Rules rules, Account account) {
    String directory = rules.files().context().directory();
    List<String> programs = new ArrayList<>();
    for (String folder : account.variable("PATH").split(":", -1)) {
      // A project's own node_modules/.bin is often on the path.
      if (folder.startsWith("/") && !(isProject(rules) && PathText.isWithin(folder, directory))) {
        programs.add(Glob.escape(folder));
      }
    }
    Settings secrets = Template.HIDE_CREDENTIALS.load(account).settings();
    Settings settings =
        secrets
            .with(Key.ALLOW_WRITE, "/")
            .with(Key.DENY_READ, SECRETS)
            .with(Key.DENY_WRITE, CODE)
            .with(Key.DENY_WRITE, programs);
    guard = Rules.resolve(settings, Set.of(), rules.files().context()).files();
  }

  /** Returns whether the working directory is a folder that may be granted whole. */
  static boolean isProject(Rules rules) {
    var around = rules.files().context();
    return !PathText.isWithin(around.home(), around.directory());
  }

  boolean mayRead(String path) {
    return guard.checkRead(RealPath.plain(path)).allowed();
  }

  boolean mayWrite(String path, FileRules.Shape shape) {
    return guard.checkWrite(RealPath.plain(path), shape).allowed();
  }

  boolean mayConnect(String socket) {
    return socket.startsWith("/") && mayRead(socket) && !CONTROL_SOCKET.matcher(socket).find();
  }

  /** Returns the known places of credentials below a folder. */
  List<String> secretsIn(String folder) {
    return below(folder, guard.readDenies());
  }

  /** Returns the known places of code that the host runs below a folder. */
  List<String> codeIn(String folder) {
    return below(folder, guard.writeDenies());
  }

  private static List<String> below(String folder, List<PathRule> rules) {
    return rules.stream()
        .filter(rule -> rule.glob() == null && PathText.isWithin(rule.base(), folder))
        .map(PathRule::base)
        .distinct()
        .toList();
  }
}
