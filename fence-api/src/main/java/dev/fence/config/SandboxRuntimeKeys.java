package dev.fence.config;

import dev.fence.config.json.Node;
import dev.fence.policy.Key;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the keys that only sandbox-runtime's settings files have. */
final class SandboxRuntimeKeys {
  private SandboxRuntimeKeys() {}

  /** Returns whether the key is one of them. It warns only where the user loses something. */
  static boolean read(String path, Node node, PolicyReader into) {
    switch (path) {
      case "network.allowMachLookup" -> into.read(Key.MACH_LOOKUP, node);
      case "credentials" -> readCredentials(node, into);
      case "filesystem.disabled" -> lose(node, into, "the file rules always hold");
      case "network.mitmProxy" -> lose(node, into, "traffic does not pass through that proxy");
      case "network.tlsTerminate" -> readTlsTerminate(node, into);
      case "allowAppleEvents" -> lose(node, into, "Apple Events stay blocked on macOS");
      case "enableWeakerNetworkIsolation" ->
          lose(node, into, "on macOS, add com.apple.trustd.agent to macos.mach.lookup");
      case "enableWeakerNestedSandbox",
          "mandatoryDenySearchDepth",
          "ripgrep",
          "seccomp",
          "bwrapPath",
          "socatPath",
          "javaAgentJarPath",
          "windows",
          "network.strictAllowlist",
          "network.deniedDomainReasons" -> {}
      case "git" -> {
        return node.members().size() == 1 && node.members().containsKey("safeDirectories");
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private static void lose(Node node, PolicyReader into, String consequence) {
    if (!node.saysNothing()) {
      into.warn(node, node.name() + " has no effect here: " + consequence);
    }
  }

  private static void readCredentials(Node node, PolicyReader into) {
    for (Map.Entry<String, Node> member : node.asObject().entrySet()) {
      Node value = member.getValue();
      switch (member.getKey()) {
        case "files" -> value.asList().forEach(file -> hide(file, "path", Key.DENY_READ, into));
        case "envVars" -> value.asList().forEach(variable -> readVariable(variable, into));
        case "allowPlaintextInject" -> lose(value, into, "secrets travel only over TLS");
        case "awsPairs", "sigv4" -> lose(value, into, "requests are not signed again");
        default -> {
          if (!PolicyReader.isComment(member.getKey())) {
            throw value.error(
                "unknown key \"" + value.name() + "\" would hide nothing; use files or envVars");
          }
        }
      }
    }
  }

  /** A whole value with named hosts becomes a secret, and is skipped if unset, as it is there. */
  private static void readVariable(Node entry, PolicyReader into) {
    Node hosts = entry.get("injectHosts");
    boolean fits =
        entry.get("mode").text().equals("mask")
            && entry.get("name").text().matches("[A-Za-z_]\\w*")
            && !hosts.saysNothing()
            && hosts.asList().stream().noneMatch(host -> host.text().equals("*"))
            && Stream.of("extract", "decode", "injectInto").allMatch(k -> entry.get(k).isNull());
    if (!fits) {
      hide(entry, "name", Key.DENY_ENV, into);
      return;
    }
    hosts.asList().forEach(host -> into.addEntry(Key.SECRETS, entry.get("name").text(), host));
    into.add(Key.OPTIONAL_SECRETS, entry.get("name"));
  }

  private static void hide(Node entry, String field, Key key, PolicyReader into) {
    Node secret = entry.get(field).expect(Node.Kind.STRING);
    into.add(key, secret);
    if (entry.get("mode").text().equals("mask")) {
      into.warn(
          entry,
          secret.text()
              + " is hidden, not masked: requests will go without it. Only the whole value of a"
              + " variable with injectHosts can be masked");
    }
  }

  private static void readTlsTerminate(Node node, PolicyReader into) {
    into.read(Key.TRUSTED_CERTIFICATES, node.get("extraCaCertPaths"));
    lose(node.get("caCertPath"), into, "each sandbox makes its own certificate authority");
    lose(node.get("excludeDomains"), into, "TLS ends only for the hosts of secrets and mocks");
  }

  /** Reads the form with one URL for each protocol. */
  static void readParentProxy(Node node, PolicyReader into) {
    Node http = node.get("http");
    Node https = node.get("https");
    if (http.isNull() && https.isNull() && !node.saysNothing()) {
      throw node.error(node.name() + " names no proxy; give a URL such as http://proxy:3128");
    }
    Node chosen = https.isNull() ? http : https;
    if (!chosen.isNull()) {
      into.add(Key.PARENT_PROXY, chosen.expect(Node.Kind.STRING));
    }
    if (!http.text().equals(chosen.text())) {
      lose(http, into, "all traffic uses the https proxy");
    }
    lose(node.get("noProxy"), into, "put those hosts in the NO_PROXY variable");
  }
}
