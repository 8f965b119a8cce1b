package dev.fence;

import dev.fence.config.Account;
import dev.fence.config.LoadedPolicy;
import dev.fence.config.PolicyWriter;
import dev.fence.config.json.JsonWriter;
import dev.fence.config.template.Template;
import dev.fence.policy.Settings;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.RuleTypos;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a command may write, read, reach and run. An immutable value.
 *
 * <pre>{@code
 * Policy policy = Policy.load(Path.of("fence.json"));
 * policy.warnings().forEach(log::warn);
 * Result result = Sandbox.builder().policy(policy).run("npm", "ci");
 * }</pre>
 *
 * <p>{@link Sandbox.Builder} makes a policy in code, and joins several into one.
 */
public final class Policy {
  private final LoadedPolicy loaded;

  Policy(Settings settings, List<Path> files) {
    this(new LoadedPolicy(settings, List.copyOf(files), List.of(), List.of()));
  }

  private Policy(LoadedPolicy loaded) {
    this.loaded = loaded;
  }

  /** Returns the default policy: read everything, write only temp files, reach nothing. */
  public static Policy defaults() {
    return new Policy(LoadedPolicy.of(CheckedSettings.EMPTY));
  }

  /**
   * Reads a policy file of Fence or sandbox-runtime, and the parents that it extends. Commands that
   * run under the policy cannot change those files. Relative paths in the rules start in the
   * sandbox's working directory, wherever the file is.
   *
   * @throws SandboxException with the file and line, if a file is missing or malformed, or has an
   *     unknown key that looks like a restriction
   */
  public static Policy load(Path file) {
    return new Policy(Template.loader(Account.current()).load(file));
  }

  /**
   * Reads the text of a policy file, as {@link #load} does. It may extend anything but a relative
   * path.
   */
  public static Policy parse(String json) {
    return new Policy(Template.loader(Account.current()).parse(json));
  }

  /**
   * Returns a built-in template. Those for build tools take in the mirrors and caches that the
   * user's own settings name at this moment.
   *
   * @throws SandboxException if the name is not one of {@link #templateNames()}
   */
  public static Policy template(String name) {
    return new Policy(Template.named(name).load(Account.current()));
  }

  /** Returns the names of the built-in templates. Later releases may add some. */
  public static List<String> templateNames() {
    return Template.ids();
  }

  /** Returns one line on what a template is for. Its wording may change. */
  public static String templateSummary(String name) {
    return Template.named(name).summary();
  }

  /**
   * Returns the user's own policy file, which {@code "extends": "@base"} stands for: the first that
   * exists of {@code fence.jsonc} and {@code fence.json} in {@code $XDG_CONFIG_HOME/fence} (by
   * default {@code ~/.config/fence}), {@code ~/.fence.jsonc} and {@code ~/.fence.json}.
   */
  public static Optional<Path> userFile() {
    return Account.current().policyFile();
  }

  /** Returns a printable line, with file and line number, for each thing that loading ignored. */
  public List<String> warnings() {
    List<String> all = new ArrayList<>(loaded.warnings());
    // A rule from a file has been warned of already, with its line.
    Set<String> said = new HashSet<>();
    all.forEach(warning -> said.add(warning.replaceFirst("^.*?:\\d+: ", "")));
    RuleTypos.warnings(settings()).stream().filter(said::add).forEach(all::add);
    return List.copyOf(all);
  }

  /**
   * Returns where the rules came from, the farthest parent first: the absolute path of each file,
   * and {@code template NAME} for each template.
   */
  public List<String> chain() {
    return loaded.chain();
  }

  /**
   * Returns a policy file that extends nothing and loads as an equal policy, in this release and
   * every later one. It holds the proxy passwords and variables that the policy does.
   */
  public String toJson() {
    return JsonWriter.write(PolicyWriter.tree(settings()));
  }

  /**
   * Returns a policy file that adds this policy's rules to a parent's.
   *
   * @param parent a template name, a path or {@code @base}; it is not looked up here
   */
  public String toJsonExtending(String parent) {
    Map<String, Object> file = new LinkedHashMap<>(Map.of("extends", parent));
    file.putAll(PolicyWriter.tree(settings()));
    return JsonWriter.write(file);
  }

  Settings settings() {
    return loaded.settings();
  }

  /** Returns the files that this policy was read from, which a command may not change. */
  List<Path> files() {
    return loaded.files();
  }

  Policy with(Settings changed) {
    return new Policy(loaded.with(changed));
  }

  Policy withWarnings(List<String> more) {
    return new Policy(
        loaded.extendedBy(new LoadedPolicy(CheckedSettings.EMPTY, List.of(), List.of(), more)));
  }

  Policy extendedBy(Policy child) {
    return new Policy(loaded.extendedBy(child.loaded));
  }

  /** Returns whether the other policy lists the same rules, wherever they came from. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Policy that && settings().equals(that.settings());
  }

  @Override
  public int hashCode() {
    return settings().hashCode();
  }

  /** Returns the rules on one printable line, without proxy credentials or values of variables. */
  @Override
  public String toString() {
    return PolicyWriter.summary(settings());
  }
}
