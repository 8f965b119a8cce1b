package dev.fence.config.template;

import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.PolicyLoader;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;

/** The built-in policies. Each is a resource beside this class, fitted to the user when loaded. */
public enum Template {
  AGENT_SHELL,
  AIDER,
  CLAUDE,
  CODE,
  CODE_RELAXED,
  CODE_STRICT,
  CODEX,
  COPILOT,
  DISABLE_TELEMETRY,
  GEMINI,
  GIT_READONLY,
  GRADLE,
  HIDE_CREDENTIALS,
  LOCAL_DEV_SERVER,
  MAVEN,
  NPM_INSTALL,
  OPENCODE,
  PIP_INSTALL;

  private static final List<Template> AGENTS =
      List.of(AIDER, CLAUDE, CODEX, COPILOT, GEMINI, OPENCODE);

  /** A parent that no policy can name. */
  private static final String WORKSPACE = "workspace";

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
    String text = TemplateFile.text(id());
    return text.substring("// ".length(), text.indexOf('\n')).strip();
  }

  /** Returns what it says about which commands may run, much faster than {@link #load} does. */
  public Settings commandRules() {
    return TemplateFile.commandRules(id());
  }

  /** Loads it, with its parents. */
  public LoadedPolicy load(Account account) {
    TemplateFile file = new TemplateFile(id(), tools(), account);
    Settings own = fitted(file, account);
    for (Template agent : this == CODE ? AGENTS : List.<Template>of()) {
      TemplateFile its = new TemplateFile(agent.id(), List.of(), account);
      own = own.extendedBy(AgentTemplates.stateOf(agent.fitted(its, account)));
    }
    LoadedPolicy parent = parent(file.parent(), account);
    if (AGENTS.contains(this)) {
      parent = parent.with(AgentTemplates.openedFor(own, file.keys().keySet(), parent.settings()));
    }
    return parent.extendedBy(file.asPolicy(own, List.of("template " + id())));
  }

  private Settings fitted(TemplateFile file, Account account) {
    if (this == GIT_READONLY && !new ToolSettings(account).installation("git-lfs").isEmpty()) {
      return file.settings().withEntry(Key.SET_ENV, "GIT_CONFIG_PARAMETERS", LFS_IN_TEMP_SPACE);
    }
    if (this != AGENT_SHELL && !AGENTS.contains(this)) {
      return file.settings();
    }
    Settings settings = AgentTemplates.withMovedFolders(file.settings(), account);
    settings = AgentTemplates.withFullPaths(settings, account);
    settings = AgentTemplates.withKeys(settings, file.keys(), account);
    return switch (this) {
      case CLAUDE -> AgentTemplates.withClaudesState(settings, account);
      case COPILOT -> AgentTemplates.withCopilotsState(settings, account);
      default -> settings;
    };
  }

  private static LoadedPolicy parent(String id, Account account) {
    if (!id.equals(WORKSPACE)) {
      return id.isEmpty() ? LoadedPolicy.of(CheckedSettings.EMPTY) : named(id).load(account);
    }
    TemplateFile file = new TemplateFile(WORKSPACE, List.of(BuildTool.values()), account);
    Settings settings = file.settings();
    for (BuildTool tool : BuildTool.values()) {
      settings = tool.hideSecrets(settings, account);
    }
    return parent(file.parent(), account).extendedBy(file.asPolicy(settings, List.of()));
  }

  private List<BuildTool> tools() {
    return switch (this) {
      case GRADLE -> List.of(BuildTool.GRADLE);
      case MAVEN -> List.of(BuildTool.MAVEN);
      case NPM_INSTALL -> List.of(BuildTool.NPM);
      case PIP_INSTALL -> List.of(BuildTool.PIP);
      default -> List.of();
    };
  }
}
