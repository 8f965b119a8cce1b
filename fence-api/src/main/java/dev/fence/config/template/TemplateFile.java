package dev.fence.config.template;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.PolicyReader;
import dev.fence.config.json.JsonReader;
import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.text.PathText;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One resource of a template, without its parent, fitted to the user's mirrors and caches. */
final class TemplateFile {
  /** A test checks the templates, so that no start has to. */
  private static final class Trusting implements Settings.Validator {
    @Override
    public void check(Key key, String value) {}

    @Override
    public void checkEntry(Key key, String name, String value) {}
  }

  private final Account account;
  private final Node root;
  private final Node secrets;
  private final PolicyReader reader = new PolicyReader(Settings.checkedBy(new Trusting()));
  private final Settings settings;

  TemplateFile(String id, List<BuildTool> tools, Account account) {
    this.account = account;
    root = JsonReader.read("template " + id, text(id));
    secrets = root.get("secrets");
    root.asObject().remove("secrets");
    reader.readSection("", root);
    Settings fitted = CheckedSettings.EMPTY.extendedBy(reader.settings());
    for (BuildTool tool : tools) {
      fitted = tool.fit(fitted, account);
    }
    settings = BuildTool.moveCache(fitted, "~/.cache", account.variable("XDG_CACHE_HOME"), account);
  }

  /**
   * Reads only the rules about commands of a resource and its parents. None depends on the user.
   */
  static Settings commandRules(String id) {
    Node root = JsonReader.read("template " + id, text(id));
    PolicyReader reader = new PolicyReader(Settings.checkedBy(new Trusting()));
    reader.readSection("command", root.get("command"));
    reader.readSection("ssh", root.get("ssh"));
    String parent = root.get(PolicyReader.EXTENDS).text();
    return (parent.isEmpty() ? CheckedSettings.EMPTY : commandRules(parent))
        .extendedBy(reader.settings());
  }

  static String text(String id) {
    try (InputStream in = requireNonNull(TemplateFile.class.getResourceAsStream(id + ".jsonc"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Settings settings() {
    return settings;
  }

  /** Returns the name of what it extends, or "". */
  String parent() {
    return root.get(PolicyReader.EXTENDS).text();
  }

  /** Returns the variables that hold its agent's keys, each with the hosts that it is for. */
  Map<String, List<String>> keys() {
    Map<String, List<String>> keys = new LinkedHashMap<>();
    for (Map.Entry<String, Node> secret : secrets.asObject().entrySet()) {
      keys.put(
          secret.getKey(),
          secret.getValue().get("hosts").asList().stream().map(Node::text).toList());
    }
    return keys;
  }

  /**
   * The kernel can only grant what exists, so a grant of an absent file would open its whole folder
   * to all but the supervisor. A backend creates what is spelt {@code dir/**}; any other path is
   * granted only if the user has it.
   */
  LoadedPolicy asPolicy(Settings fitted, List<String> chain) {
    Settings kept =
        fitted.without(Key.ALLOW_WRITE, path -> !path.equals(".") && !isAvailable(path));
    List<String> inHome = new ArrayList<>(kept.list(Key.ALLOW_WRITE));
    inHome.addAll(fitted.list(Key.ALLOW_READ));
    inHome.removeIf(path -> !path.startsWith("~/") && !PathText.isWithin(path, account.home()));
    return new LoadedPolicy(kept, List.of(), chain, reader.warnings(), inHome);
  }

  /** Only a Mac's home folder has a Library, and no other is to get one. */
  private boolean isAvailable(String path) {
    return path.endsWith("/**")
        ? !path.startsWith("~/Library/") || Files.exists(account.file("~/Library/Caches"))
        : Files.exists(account.file(path));
  }
}
