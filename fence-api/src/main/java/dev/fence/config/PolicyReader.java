package dev.fence.config;

import dev.fence.SandboxException;
import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.RuleTypos;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Turns the keys of one policy file into settings. It leaves {@code extends} to its caller. */
public final class PolicyReader {
  public static final String EXTENDS = "extends";

  private static final Map<String, Key> KEYS = new HashMap<>();

  static {
    for (Key key : Key.values()) {
      KEYS.put(key.path(), key);
    }
  }

  private Settings settings;

  public PolicyReader() {
    this(CheckedSettings.EMPTY);
  }

  /** Makes a reader that adds to these settings, and so checks values as they do. */
  public PolicyReader(Settings start) {
    settings = start;
  }

  private final List<String> warnings = new ArrayList<>();

  public Settings settings() {
    return settings;
  }

  public List<String> warnings() {
    return warnings;
  }

  /** Reads the members of a section, or with an empty name those of the whole file. */
  public void readSection(String section, Node node) {
    for (Map.Entry<String, Node> member : node.asObject().entrySet()) {
      readMember(section, member.getKey(), member.getValue());
    }
  }

  public void readMember(String section, String name, Node node) {
    String path = Node.join(section, name);
    if (path.equals(EXTENDS) || isComment(name)) {
      return;
    }
    boolean plain = name.indexOf('.') < 0;
    Key key = KEYS.get(path);
    if (plain && key != null) {
      read(key, node);
    } else if (plain && isSection(path)) {
      readSection(path, node);
    } else if (!plain || !SandboxRuntimeKeys.read(path, node, this)) {
      readUnknown(section, name, node);
    }
  }

  /** A file that loaded in an earlier release must still load, so a guess is never an error. */
  private void readUnknown(String section, String name, Node node) {
    String ignored = UnknownKey.judge(section, name, node);
    GuessedRestriction guess = new GuessedRestriction(section, name);
    if (!guess.restricts()) {
      warn(node, ignored);
      return;
    }
    String unknown = "unknown key \"" + Node.join(section, name) + "\"";
    Key key = guess.denyList().orElse(null);
    if (key != null && takesAsList(key, node)) {
      warn(node, unknown + " is taken as \"" + key.path() + "\"; rename it");
    } else {
      String hint = key == null ? "use a deny rule" : "use the list \"" + key.path() + "\"";
      warn(node, unknown + " is ignored, and so restricts nothing; " + hint);
    }
  }

  private boolean takesAsList(Key key, Node node) {
    try {
      read(key, node);
      return true;
    } catch (SandboxException otherValues) {
      return false;
    }
  }

  /** Plain JSON has no comments, so people write them as keys. */
  public static boolean isComment(String name) {
    return name.startsWith("_")
        || name.startsWith("//")
        || name.startsWith("#")
        || List.of("$schema", "$comment", "comment", "description").contains(name);
  }

  private static boolean isSection(String path) {
    String prefix = path + ".";
    for (String known : KEYS.keySet()) {
      if (known.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }

  void read(Key key, Node node) {
    if (node.isNull()) {
      return;
    }
    if (key == Key.WSL_INTEROP && node.text().equals("true")) {
      warn(node, key.path() + " has no effect here: a Windows program would run unconfined");
    }
    switch (key.type()) {
      case FLAG, SWITCH -> add(key, node.expect(Node.Kind.BOOLEAN));
      case TEXT -> readText(key, node);
      case NUMBER -> {
        // Fence writes 0 for a proxy port that is left to chance.
        if (!node.expect(Node.Kind.NUMBER).text().equals("0") || isLimit(key)) {
          add(key, node);
        }
      }
      case LIST -> readList(key, node, Node.Kind.STRING);
      case NUMBER_LIST -> readList(key, node, Node.Kind.NUMBER);
      case MAP, LIST_MAP -> readEntries(key, node);
    }
  }

  static boolean isLimit(Key key) {
    return key.path().startsWith("limits.");
  }

  private void readText(Key key, Node node) {
    if (key == Key.PARENT_PROXY && node.kind() == Node.Kind.OBJECT) {
      SandboxRuntimeKeys.readParentProxy(node, this);
    } else if (isLimit(key)) {
      add(key, node.kind() == Node.Kind.NUMBER ? node : node.expect(Node.Kind.STRING));
    } else if (!node.asString().isEmpty()) {
      add(key, node);
    }
  }

  private void readList(Key key, Node node, Node.Kind kind) {
    List<String> values = new ArrayList<>();
    for (Node item : node.asList()) {
      String value = plain(key, item.expect(kind));
      values.add(value);
    }
    try {
      settings = settings.with(key, values);
    } catch (SandboxException e) {
      // Adding entries one by one takes quadratic time, so that is only done to find the line.
      node.asList().forEach(item -> new PolicyReader().add(key, item));
      throw node.error(String.valueOf(e.getMessage()));
    }
    for (Node item : node.asList()) {
      RuleTypos.warning(key, item.text()).ifPresent(warning -> warn(item, warning));
    }
  }

  /** Returns a value's text. Programs write the number 80 as {@code 80.0} or {@code 8e1} too. */
  private static String plain(Key key, Node node) {
    String text = node.text();
    if (node.kind() != Node.Kind.NUMBER || !text.matches("[\\d.]+([eE][+-]?\\d\\d?)?")) {
      return text;
    }
    BigDecimal number = new BigDecimal(text);
    return (key == Key.CPUS ? number : number.stripTrailingZeros()).toPlainString();
  }

  private void readEntries(Key key, Node node) {
    for (Map.Entry<String, Node> entry : node.asObject().entrySet()) {
      Node given = key == Key.SECRETS ? hostsOf(entry.getValue()) : entry.getValue();
      for (Node item : key.type() == Key.Type.MAP ? List.of(given) : given.asList()) {
        addEntry(key, entry.getKey(), item);
      }
    }
  }

  /** The error quotes nothing, since what stands in the wrong place may be the secret's value. */
  private static Node hostsOf(Node secret) {
    if (secret.kind() != Node.Kind.OBJECT
        || secret.get("hosts").saysNothing()
        || !secret.members().keySet().stream().allMatch(n -> n.equals("hosts") || isComment(n))) {
      throw secret.error(
          secret.name()
              + " must be {\"hosts\": [...]}, with a host or more. Its value comes from the variable"
              + " of that name, never from a policy");
    }
    return secret.get("hosts");
  }

  void addEntry(Key key, String name, Node item) {
    String value = item.asString();
    try {
      settings = settings.withEntry(key, name, value);
    } catch (SandboxException e) {
      throw item.error(String.valueOf(e.getMessage()));
    }
  }

  void add(Key key, Node node) {
    try {
      settings = settings.with(key, plain(key, node));
    } catch (SandboxException e) {
      throw node.error(String.valueOf(e.getMessage()));
    }
  }

  void warn(Node node, String message) {
    warnings.add(node.at(message));
  }
}
