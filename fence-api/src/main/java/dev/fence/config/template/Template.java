package dev.fence.config.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.PolicyLoader;
import dev.fence.config.PolicyReader;
import dev.fence.config.json.JsonReader;
import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** The built-in policies. Each is a resource beside this class, fitted to the user when loaded. */
public enum Template {
  CODE,
  CODE_RELAXED,
  CODE_STRICT,
  DISABLE_TELEMETRY,
  GIT_READONLY,
  GRADLE,
  HIDE_CREDENTIALS,
  LOCAL_DEV_SERVER,
  MAVEN,
  NPM_INSTALL,
  PIP_INSTALL;

  /** To compare a file, git-lfs stores a copy of it, which would be a change to the repository. */
  private static final String LFS_IN_TEMP_SPACE =
      "'filter.lfs.process=git -c lfs.storage=\"$TMPDIR/lfs\" lfs filter-process'";

  /** Returns the name by which a policy asks for it. */
  public String id() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** Returns every name. */
  public static List<String> ids() {
    List<String> ids = new ArrayList<>();
    for (Template template : values()) {
      ids.add(template.id());
    }
    return List.copyOf(ids);
  }

  /** Returns the template of this name. */
  public static Template named(String id) {
    int index = ids().indexOf(id);
    if (index < 0) {
      throw Text.invalid("template", id, "use one of " + String.join(", ", ids()));
    }
    return values()[index];
  }

  /** Returns a loader for one policy, which may extend any template. */
  public static PolicyLoader loader(Account account) {
    Map<String, Supplier<LoadedPolicy>> templates = new LinkedHashMap<>();
    for (Template template : values()) {
      templates.put(template.id(), () -> template.load(account));
    }
    return new PolicyLoader(account, templates);
  }

  /** Returns the first line of its comment. */
  public String summary() {
    String text = text();
    return text.substring("// ".length(), text.indexOf('\n')).strip();
  }

  /** Loads it, with its parents. */
  public LoadedPolicy load(Account account) {
    String name = "template " + id();
    Node root = JsonReader.read(name, text());
    PolicyReader reader = new PolicyReader();
    reader.readSection("", root);
    Settings settings = reader.settings();
    for (BuildTool tool : tools()) {
      settings = tool.fit(settings, account);
      if (this == CODE) {
        settings = tool.hideSecrets(settings, account);
      }
    }
    settings =
        BuildTool.moveCache(settings, "~/.cache", account.variable("XDG_CACHE_HOME"), account);
    if (this == GIT_READONLY && !new ToolSettings(account).installation("git-lfs").isEmpty()) {
      settings = settings.withEntry(Key.SET_ENV, "GIT_CONFIG_PARAMETERS", LFS_IN_TEMP_SPACE);
    }
    LoadedPolicy own =
        new LoadedPolicy(
            withoutAbsentGrants(settings, account), List.of(), List.of(name), reader.warnings());
    Node parent = root.get(PolicyReader.EXTENDS);
    return parent.isNull() ? own : named(parent.asString()).load(account).extendedBy(own);
  }

  private List<BuildTool> tools() {
    return switch (this) {
      case CODE -> List.of(BuildTool.values());
      case GRADLE -> List.of(BuildTool.GRADLE);
      case MAVEN -> List.of(BuildTool.MAVEN);
      case NPM_INSTALL -> List.of(BuildTool.NPM);
      case PIP_INSTALL -> List.of(BuildTool.PIP);
      default -> List.of();
    };
  }

  /**
   * The kernel can only grant what exists, so a grant of an absent file would open its whole folder
   * to all but the supervisor. A backend creates what is spelt {@code dir/**}; any other path is
   * granted only if the user has it.
   */
  private static Settings withoutAbsentGrants(Settings settings, Account account) {
    List<String> kept = new ArrayList<>();
    for (String path : settings.list(Key.ALLOW_WRITE)) {
      if (path.equals(".") || path.endsWith("/**") || Files.exists(account.file(path))) {
        kept.add(path);
      }
    }
    return settings.without(Key.ALLOW_WRITE).with(Key.ALLOW_WRITE, kept);
  }

  private String text() {
    try (InputStream in = requireNonNull(Template.class.getResourceAsStream(id() + ".jsonc"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
