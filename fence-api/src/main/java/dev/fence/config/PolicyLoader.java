package dev.fence.config;

import dev.fence.config.json.JsonReader;
import dev.fence.config.json.Node;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.RealPath;
import dev.fence.text.PathText;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Loads a policy and the parents that it extends. */
public final class PolicyLoader {
  private static final int MAX_PARENTS = 10;

  private final Account account;
  private final Map<String, Supplier<LoadedPolicy>> templates;
  private final List<String> visited = new ArrayList<>();
  private int parents;

  /** Makes a loader for one policy, which may extend the templates given by name. */
  public PolicyLoader(Account account, Map<String, Supplier<LoadedPolicy>> templates) {
    this.templates = templates;
    this.account = account;
  }

  /** Loads a policy file. */
  public LoadedPolicy load(Path file) {
    Node root = JsonReader.read(file);
    visited.add(realPath(file));
    return document(root, file.toAbsolutePath());
  }

  /** Loads the text of a policy file. */
  public LoadedPolicy parse(String json) {
    return document(JsonReader.read("policy", json), null);
  }

  private LoadedPolicy document(Node root, @Nullable Path file) {
    PolicyReader reader = new PolicyReader();
    reader.readSection("", root);
    // A pipe, as from a shell's <(...), is no file to protect.
    List<Path> files = file != null && Files.isRegularFile(file) ? List.of(file) : List.of();
    List<String> chain = file != null ? List.of(PathText.of(file.normalize())) : List.of();
    return parent(root.get(PolicyReader.EXTENDS), file)
        .extendedBy(new LoadedPolicy(reader.settings(), files, chain, reader.warnings()));
  }

  private LoadedPolicy parent(Node link, @Nullable Path child) {
    String name = link.isNull() ? "" : link.asString();
    if (name.isEmpty()) {
      return LoadedPolicy.of(CheckedSettings.EMPTY);
    }
    if (++parents > MAX_PARENTS) {
      throw link.error("extends goes more than " + MAX_PARENTS + " deep; merge some of the files");
    }
    if (name.equals("@base")) {
      Optional<Path> own = account.policyFile();
      return own.isPresent() ? parentFile(link, own.get()) : LoadedPolicy.of(CheckedSettings.EMPTY);
    }
    if (name.contains("/") || name.contains(".")) {
      return parentFile(link, locate(link, child));
    }
    Supplier<LoadedPolicy> template = templates.get(name);
    if (template == null) {
      throw link.error(
          "extends \"%s\", which is no template; use one of %s, or a path such as ./base.json"
              .formatted(name, String.join(", ", templates.keySet())));
    }
    return template.get();
  }

  private Path locate(Node link, @Nullable Path child) {
    String name = link.text();
    if (name.indexOf('\0') >= 0) {
      throw link.error("extends holds a NUL character; remove it");
    }
    if (name.startsWith("/") || name.startsWith("~/")) {
      return account.file(name);
    }
    if (child == null) {
      throw link.error("only a file can extend a relative path; give the absolute one");
    }
    String folder = PathText.parent(PathText.of(child));
    return account.file(PathText.child(folder, String.join("/", PathText.names(name))));
  }

  private LoadedPolicy parentFile(Node link, Path file) {
    if (!Files.isRegularFile(file)) {
      throw link.error(
          "extends \"%s\", but there is no file %s; create it or correct the path"
              .formatted(link.text(), file));
    }
    String real = realPath(file);
    if (visited.contains(real)) {
      throw link.error(
          "extends forms a cycle, %s -> %s; remove one link"
              .formatted(String.join(" -> ", visited), real));
    }
    return load(file);
  }

  private static String realPath(Path file) {
    return RealPath.onHost("/", PathText.of(file.toAbsolutePath())).path();
  }
}
