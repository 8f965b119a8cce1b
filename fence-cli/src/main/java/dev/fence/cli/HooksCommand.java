package dev.fence.cli;

import dev.fence.cli.hook.Agent;
import dev.fence.cli.hook.HookSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    description = "Have an agent ask fence about each shell command, and run it confined.",
    footer = {
      "",
      "The hook runs fence --AGENT-pre-tool-use, or --windsurf-hook, with -s, -t and --wrap."
    })
final class HooksCommand implements Callable<Integer> {
  @Parameters(paramLabel = "print|install|uninstall", description = "What to do.")
  String action = "";

  @Option(names = "--claude", description = "For Claude Code.")
  boolean claude;

  @Option(names = "--codex", description = "For Codex.")
  boolean codex;

  @Option(names = "--cursor", description = "For Cursor.")
  boolean cursor;

  @Option(names = "--opencode", description = "For OpenCode.")
  boolean opencode;

  @Option(names = "--windsurf", description = "For Windsurf.")
  boolean windsurf;

  @Option(names = "--hermes", description = "For Hermes.")
  boolean hermes;

  @Option(names = "--gemini", description = "For Gemini CLI.")
  boolean gemini;

  @Option(names = "--copilot", description = "For Copilot CLI.")
  boolean copilot;

  @Mixin final PolicySource source = new PolicySource();

  @Option(names = "--wrap", description = "Also confine the commands of Codex or Hermes.")
  boolean wrap;

  @Option(
      names = {"-f", "--file"},
      paramLabel = "FILE",
      description = "Change this settings file, not the agent's usual one.")
  @Nullable String file;

  @Option(
      names = {"-y", "--force"},
      description = "Accepted as in Fence. Nothing is asked, since comments are kept.")
  boolean force;

  @SuppressWarnings("NullAway.Init") // The parser sets it.
  @Spec
  CommandSpec spec;

  @Override
  public Integer call() {
    Agent agent = agent();
    if (wrap && !agent.wraps(true)) {
      throw Exit.usage(
          "The hooks of " + agent.id() + " cannot change a command. Leave out --wrap.");
    }
    Path target = target(agent);
    List<String> argv = new ArrayList<>(Installation.command());
    argv.add(agent.flag());
    argv.addAll(source.asArguments());
    if (wrap && agent.wrapsOnRequest()) {
      argv.add("--wrap");
    }
    if (source.isNamed() && !action.equals("uninstall")) {
      // A mistake found now does not block every command later.
      var unused = source.load();
    }
    HookSettings settings = new HookSettings(agent, argv, target);
    switch (action) {
      case "print" ->
          Console.print(agent == Agent.OPENCODE ? settings.plugin() : settings.installedIn(""));
      case "install" -> install(agent, settings, target);
      case "uninstall" -> uninstall(agent, settings, target);
      default -> throw Exit.invalid("action", action, "use print, install or uninstall");
    }
    return Exit.OK;
  }

  private Agent agent() {
    List<Agent> named = new ArrayList<>();
    List<String> flags = new ArrayList<>();
    for (Agent agent : Agent.values()) {
      flags.add("--" + agent.id());
      if (spec.commandLine().getParseResult().hasMatchedOption("--" + agent.id())) {
        named.add(agent);
      }
    }
    if (named.size() != 1) {
      throw Exit.usage("Give exactly one of " + String.join(", ", flags) + ".");
    }
    return named.get(0);
  }

  private Path target(Agent agent) {
    if (file != null) {
      return NativeText.path(file);
    }
    String usual = agent.settingsFile(UserFiles.home());
    boolean withComments = agent == Agent.OPENCODE && Files.exists(NativeText.path(usual + "c"));
    return NativeText.path(withComments ? usual + "c" : usual);
  }

  private void install(Agent agent, HookSettings settings, Path target) {
    boolean changed = SettingsFile.update(target, settings::installedIn);
    if (agent == Agent.OPENCODE) {
      changed |=
          SettingsFile.update(target.resolveSibling(HookSettings.PLUGIN), old -> settings.plugin());
    }
    Console.note(
        (changed ? "installed the hook in " : "the hook is already in ")
            + NativeText.shown(target));
    if (!source.isNamed()) {
      Console.note(
          "the nearest fence.json decides, also one that the agent wrote; -t or -s pins a policy");
    }
    if (!agent.wraps(wrap)) {
      Console.note("this hook refuses commands, and does not confine those that it allows");
    }
    if (agent == Agent.CODEX) {
      Console.note("Codex skips the hook until you trust it with /hooks");
    } else if (agent == Agent.HERMES) {
      Console.note("Hermes skips the hook until you accept it, or set HERMES_ACCEPT_HOOKS=1");
    }
  }

  private static void uninstall(Agent agent, HookSettings settings, Path target) {
    boolean changed = SettingsFile.update(target, settings::removedFrom);
    if (changed && agent == Agent.OPENCODE) {
      try {
        Files.deleteIfExists(target.resolveSibling(HookSettings.PLUGIN));
      } catch (IOException e) {
        throw Exit.cannotWrite(HookSettings.PLUGIN, e);
      }
    }
    Console.note(
        (changed ? "removed the hook from " : "there is no hook in ") + NativeText.shown(target));
  }
}
