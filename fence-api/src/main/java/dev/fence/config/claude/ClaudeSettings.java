package dev.fence.config.claude;

import dev.fence.SandboxException;
import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.PolicyReader;
import dev.fence.config.Spelling;
import dev.fence.config.json.JsonReader;
import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.Rules;
import dev.fence.rules.file.PathContext;
import dev.fence.rules.file.PathRule;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Converts Claude Code's settings. There a deny beats every allow. Here an allowed command beats a
 * deny, and so does a longer path, so a grant that could reopen something denied is left out.
 */
public final class ClaudeSettings {
  private final PathContext around;
  private final List<String> skipped = new ArrayList<>();
  private final List<ClaudeRule> denials = new ArrayList<>();
  private Settings settings = CheckedSettings.EMPTY;

  private ClaudeSettings(PathContext around) {
    this.around = around;
  }

  /** Returns the settings of a file, and as warnings the rules that were left out. */
  public static LoadedPolicy convert(Path file, Account account) {
    Node root = JsonReader.read(file);
    String folder = PathText.parent(PathText.of(file.toAbsolutePath().normalize()));
    String home = RealPath.onHost("/", account.home()).path();
    String project = RealPath.onHost(folder, "..").path();
    if (!PathText.name(folder).equals(".claude") || project.equals(home)) {
      project = PathText.of(Path.of("").toAbsolutePath());
    }
    ClaudeSettings converter =
        new ClaudeSettings(
            new PathContext(project, home, List.of(), PathContext.TempSpace.PRIVATE));
    converter.readRoot(root);
    return new LoadedPolicy(
        converter.settings, List.of(), List.of(), List.copyOf(converter.skipped));
  }

  private void readRoot(Node root) {
    // Every deny is known before the first grant is judged.
    root.get("sandbox").asObject().forEach(this::readSandbox);
    Node permissions = root.get("permissions");
    for (String list : List.of("deny", "ask", "allow")) {
      permissions.get(list).asList().forEach(node -> convert(ClaudeRule.of(node, list)));
    }
    for (Node folder : permissions.get("additionalDirectories").asList()) {
      // Edits there still need a permission, so only reading is granted.
      String path = folder.asString();
      String specifier = path.matches("(?s)[~.]?\\.?/.*") ? path : "./" + path;
      convert(new ClaudeRule(folder, "allow", "Read", specifier.replaceFirst("^/(?!/)", "//")));
    }
    for (Map.Entry<String, Node> member : permissions.asObject().entrySet()) {
      if (!List.of("deny", "ask", "allow", "additionalDirectories").contains(member.getKey())) {
        skipSetting(member.getKey(), member.getValue());
      }
    }
    for (Map.Entry<String, Node> member : root.members().entrySet()) {
      if (holdsRules(member.getKey())) {
        skipSetting(member.getKey(), member.getValue());
      }
    }
  }

  /** Tells misplaced or misspelt rules from the settings that have nothing to do with access. */
  private static boolean holdsRules(String key) {
    for (String section : List.of("permissions", "sandbox")) {
      if (Spelling.distance(key, section) <= 2) {
        return !key.equals(section);
      }
    }
    return List.of("allow", "ask", "deny", "ignorePatterns", "hooks", "network", "filesystem")
            .contains(key)
        || key.endsWith("llowedTools");
  }

  private void readSandbox(String name, Node node) {
    switch (name) {
      case "enabled", "autoAllowBashIfSandboxed", "failIfUnavailable" -> {}
      case "excludedCommands" ->
          node.asList()
              .forEach(
                  c -> skipped.add(c.at(name + " " + c.text() + ": every command is confined")));
      case "allowUnsandboxedCommands" -> skipSetting(name, node);
      case "network", "filesystem" ->
          node.asObject().forEach((key, value) -> readSandboxKey(name, key, value));
      default -> readSandboxKey("", name, node);
    }
  }

  private void readSandboxKey(String section, String name, Node node) {
    if (name.endsWith("ProxyPort")) {
      // There it names a proxy of the user's own.
      skipSetting(name, node);
      return;
    }
    for (Node part : node.kind() == Node.Kind.LIST ? node.oneItemLists() : List.of(node)) {
      try {
        PolicyReader reader = new PolicyReader();
        reader.readMember(section, name, part);
        settings = settings.extendedBy(reader.settings());
        skipped.addAll(reader.warnings());
      } catch (SandboxException e) {
        skipped.add(String.valueOf(e.getMessage()));
      }
    }
  }

  private void skipSetting(String name, Node node) {
    if (!node.saysNothing() && !node.text().equals("default") && !PolicyReader.isComment(name)) {
      skipped.add(node.at(node.name() + ": a policy has no such setting"));
    }
  }

  private void convert(ClaudeRule rule) {
    if (!rule.grants()) {
      denials.add(rule);
    }
    try {
      if (rule.subject() == ClaudeRule.Subject.OTHER) {
        throw ClaudeRule.noEquivalent("it is not a rule about a command, a path or a host");
      }
      if (rule.isWholeTool()) {
        throw ClaudeRule.noEquivalent("it covers a whole tool; name the commands, paths or hosts");
      }
      if (rule.grants()) {
        grant(rule);
      } else {
        deny(rule);
      }
    } catch (SandboxException e) {
      skipped.add(rule.skipped(String.valueOf(e.getMessage())));
    }
  }

  private void deny(ClaudeRule rule) {
    switch (rule.subject()) {
      case COMMAND ->
          settings =
              settings.with(
                  rule.list().equals("ask") ? Key.ASK_COMMANDS : Key.DENY_COMMANDS, rule.command());
      case WRITE -> settings = settings.with(Key.DENY_WRITE, rule.path());
      case READ -> settings = settings.with(Key.DENY_READ, rule.path());
      default -> settings = settings.with(Key.DENIED_DOMAINS, rule.host());
    }
  }

  private void grant(ClaudeRule rule) {
    for (ClaudeRule denial : denials) {
      if (denial.subject() == rule.subject()
          && (denial.isWholeTool()
              || (rule.subject() == ClaudeRule.Subject.COMMAND && rule.mayOverlap(denial)))) {
        throw wouldLift(denial.list() + " " + denial.node().text());
      }
    }
    settings =
        switch (rule.subject()) {
          case COMMAND -> settings.with(Key.ALLOW_COMMANDS, rule.command());
          case READ -> settings.with(Key.ALLOW_READ, openingNothingHidden(rule.path()));
          case WRITE -> settings.with(Key.ALLOW_WRITE, openingNothingHidden(rule.path()));
          default -> settings.with(Key.ALLOWED_DOMAINS, rule.host());
        };
  }

  private String openingNothingHidden(String path) {
    Settings hidden = CheckedSettings.EMPTY.with(Key.DENY_READ, settings.list(Key.DENY_READ));
    Rules denied = Rules.resolve(hidden, Set.of(), around);
    Settings granted = CheckedSettings.EMPTY.with(Key.ALLOW_READ, path);
    for (PathRule grant : Rules.resolve(granted, Set.of(), around).files().readGrants()) {
      var verdict = denied.files().checkRead(RealPath.plain(grant.base()));
      if (verdict.explicit()) {
        throw wouldLift(verdict.rule());
      }
      for (PathRule deny : denied.files().readDenies()) {
        // A glob's match inside a denied folder is the longer path.
        if (grant.glob() != null
            && deny.glob() == null
            && PathText.isWithin(deny.base(), grant.base())) {
          throw wouldLift(deny.label());
        }
      }
    }
    return path;
  }

  private static SandboxException wouldLift(String denial) {
    return ClaudeRule.noEquivalent("here it could override " + denial);
  }
}
