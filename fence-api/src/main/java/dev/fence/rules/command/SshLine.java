package dev.fence.rules.command;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The arguments of OpenSSH's client, read as it reads them. Its configuration files are not. */
final class SshLine {
  private static final String VALUED = "bceilmopBDEFIJLOPQRSwW";

  /** The hosts that ssh would go to or through. */
  final List<String> hosts = new ArrayList<>();

  /** Names that stand for another host, and ends of port forwards. Only denials apply to them. */
  final List<String> mentioned = new ArrayList<>();

  final List<String> remoteCommands = new ArrayList<>();

  private final List<String> realNames = new ArrayList<>();
  private boolean connects = true;

  SshLine(List<String> args) {
    int at = options(args, 0);
    if (at >= args.size()) {
      connects = false;
      return;
    }
    boolean ended = at > 0 && args.get(at - 1).equals("--");
    String destination = host(args.get(at));
    // Options may follow the destination too.
    at = ended ? at + 1 : options(args, at + 1);
    if (at < args.size()) {
      remoteCommands.add(String.join(" ", Arguments.from(args, at)));
    }
    (realNames.isEmpty() ? hosts : mentioned).add(destination);
    realNames.forEach(name -> hosts.add(host(name.replace("%h", destination))));
  }

  /** Returns false if ssh only prints something, such as its version or its settings. */
  boolean connects() {
    return connects;
  }

  private int options(List<String> args, int start) {
    int at = start;
    while (at < args.size() && Arguments.isOption(args.get(at))) {
      String word = args.get(at++);
      if (word.equals("--")) {
        break;
      }
      for (int i = 1; i < word.length(); i++) {
        char letter = word.charAt(i);
        connects &= "GQV".indexOf(letter) < 0;
        if (VALUED.indexOf(letter) >= 0) {
          boolean separate = i == word.length() - 1 && at < args.size();
          option(letter, separate ? args.get(at++) : word.substring(i + 1));
          break;
        }
      }
    }
    return at;
  }

  private void option(char letter, String value) {
    switch (letter) {
      case 'J' -> jumps(value);
      case 'W' -> hosts.add(hostWithPort(value));
      case 'L' -> forward(value);
      case 'o' -> setting(value);
      default -> {}
    }
  }

  private void setting(String line) {
    String[] parts = line.replaceFirst("^[\\s=]+", "").split("[\\s=]+", 2);
    String value = parts.length < 2 ? "" : parts[1].strip();
    String unquoted = value.replaceAll("[\"']", "").replaceFirst("\\s#.*", "").strip();
    switch (parts[0].replace("\"", "").toLowerCase(Locale.ROOT)) {
      case "hostname" -> realNames.add(unquoted);
      case "proxyjump" -> jumps(unquoted);
      case "localforward" -> forward(unquoted.replaceAll("\\s+", ":"));
      case "remotecommand" -> {
        if (!value.equalsIgnoreCase("none")) {
          remoteCommands.add(value);
        }
      }
      default -> {}
    }
  }

  private void jumps(String list) {
    if (!list.equalsIgnoreCase("none")) {
      for (String jump : list.split(",", -1)) {
        hosts.add(hostWithPort(jump));
      }
    }
  }

  /** Takes the host from {@code [address:]port:host:port}. */
  private void forward(String spec) {
    String target = spec.substring(0, Math.max(0, spec.lastIndexOf(':')));
    int start = target.endsWith("]") ? target.lastIndexOf('[') : target.lastIndexOf(':') + 1;
    if (start > 0) {
      mentioned.add(normalise(target.substring(start)));
    }
  }

  private static String host(String destination) {
    return destination.startsWith("ssh://")
        ? hostWithPort(destination)
        : normalise(destination.substring(destination.lastIndexOf('@') + 1));
  }

  private static String hostWithPort(String text) {
    String rest = text.startsWith("ssh://") ? text.substring(6).replaceFirst("/.*", "") : text;
    return normalise(rest.substring(rest.lastIndexOf('@') + 1).replaceFirst(":[^:\\]]*$", ""));
  }

  static String normalise(String host) {
    return host.replaceAll("^\\[|]$|\\.$", "").toLowerCase(Locale.ROOT);
  }
}
