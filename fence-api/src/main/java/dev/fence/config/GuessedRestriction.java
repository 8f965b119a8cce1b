package dev.fence.config;

import dev.fence.policy.Key;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Recognises a key that this library does not have, but whose words ask for a restriction that it
 * has, such as {@code askWrite} or {@code hiddenPaths}.
 */
final class GuessedRestriction {
  private static final List<String> HIDING =
      List.of("hide", "hidden", "mask", "masked", "secret", "secrets", "sensitive", "private");
  private static final List<String> FREEZING =
      List.of("protect", "protected", "immutable", "frozen", "lock", "locked");
  private static final List<String> REFUSING =
      List.of(
          ("ask asked confirm prompt approve approval require no not never prevent exclude excluded"
                  + " ban banned reject rejected refuse prohibit prohibited disable disabled unset"
                  + " strip drop remove scrub")
              .split(" ", -1));

  private final String section;
  private final List<String> words;

  GuessedRestriction(String section, String name) {
    this.section = section;
    this.words =
        Stream.of(name.split("(?<=[a-z])(?=[A-Z])|[_. -]", -1))
            .map(word -> word.toLowerCase(Locale.ROOT))
            .toList();
  }

  /** Returns whether the name asks for less to be possible. */
  boolean restricts() {
    return !says("allow", "allowed")
        && Stream.of(HIDING, FREEZING, REFUSING).flatMap(List::stream).anyMatch(words::contains);
  }

  /** Returns the deny list that does what the name asks, if the name tells. */
  Optional<Key> denyList() {
    if (!restricts()) {
      return Optional.empty();
    }
    boolean files = section.equals("filesystem") || says("path", "paths", "files");
    if (says("read", "reads") || (files && HIDING.stream().anyMatch(words::contains))) {
      return Optional.of(Key.DENY_READ);
    }
    if (files || says("write", "writes", "edit")) {
      return Optional.of(Key.DENY_WRITE);
    }
    if (says("command", "commands") || section.equals("command")) {
      return Optional.of(section.equals("ssh") ? Key.SSH_DENIED_COMMANDS : Key.DENY_COMMANDS);
    }
    if (says("domain", "domains", "host", "hosts") || (section.equals("network") && isBare())) {
      return Optional.of(section.equals("ssh") ? Key.SSH_DENIED_HOSTS : Key.DENIED_DOMAINS);
    }
    return section.equals("environment") || says("env")
        ? Optional.of(Key.DENY_ENV)
        : Optional.empty();
  }

  private boolean isBare() {
    return words.size() == 1;
  }

  private boolean says(String... any) {
    return Stream.of(any).anyMatch(words::contains);
  }
}
