package dev.fence.http.secret;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.SandboxException;
import dev.fence.rules.host.Endpoint;
import dev.fence.rules.host.HostPattern;
import dev.fence.text.PathText;
import dev.fence.text.Text;
import java.security.SecureRandom;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One secret: where its value comes from, where it may go, and what stands in for it. */
final class Secret {
  private static final String PREFIX = "fence_";
  private static final String ALPHABET =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

  /** Leaves over a hundred random bits. */
  private static final int MIN_PLACEHOLDER = 24;

  final String name;
  final String placeholder;
  final String firstValue;
  private final List<HostPattern> hosts;
  private final @Nullable Supplier<String> supplier;

  /**
   * Reads the value for the first time.
   *
   * @param variable the value of the host's variable, which counts if there is no supplier
   */
  Secret(String name, List<String> hosts, @Nullable Supplier<String> supplier, String variable) {
    this.name = name;
    this.hosts = hosts.stream().map(HostPattern::parse).toList();
    this.supplier = supplier;
    firstValue =
        supplier != null
            ? ask(supplier)
            : checked(variable, "the variable is unset or empty; export " + name + " first");
    placeholder = newPlaceholder(firstValue.length());
  }

  /**
   * With the value's length, responses keep their {@code Content-Length}. A longer one differs by a
   * multiple of three, so that Base64 stays aligned.
   */
  private static String newPlaceholder(int valueLength) {
    int length = valueLength + 3 * Math.max(0, (MIN_PLACEHOLDER - valueLength + 2) / 3);
    StringBuilder text = new StringBuilder(PREFIX);
    new SecureRandom()
        .ints(length - PREFIX.length(), 0, ALPHABET.length())
        .forEach(index -> text.append(ALPHABET.charAt(index)));
    return text.toString();
  }

  boolean goesTo(Endpoint endpoint) {
    return hosts.stream()
        .anyMatch(
            pattern ->
                pattern.matches(endpoint.host(), endpoint.port())
                    || (endpoint.host().isLocal() && pattern.matchesLocalhost(endpoint.port())));
  }

  /** Returns whether {@link #value} calls the application, and so may block. */
  boolean isSupplied() {
    return supplier != null;
  }

  /** Returns the value now, as bytes in Latin-1. */
  String value() {
    return supplier == null ? firstValue : ask(supplier);
  }

  private String ask(Supplier<String> source) {
    String supplied;
    try {
      supplied = source.get();
    } catch (RuntimeException failure) {
      throw new SandboxException(
          SandboxException.Reason.FAILED,
          "The supplier of the secret " + name + " threw " + failure.getClass().getName(),
          failure);
    }
    return checked(supplied, "its supplier returned no value");
  }

  /** A value that was read from a file often ends in a line break. */
  private String checked(@Nullable String given, String whyMissing) {
    if (given == null || given.isBlank()) {
      throw Text.invalid("secret", name, whyMissing);
    }
    String value = new String(PathText.encode(given.strip()), ISO_8859_1);
    if (value.chars().anyMatch(c -> c < ' ' || c == 0x7f)) {
      throw Text.invalid(
          "secret", name, "its value has a line break or a control character, which no header can");
    }
    return value;
  }

  /** Returns what stands for the secret in a recording, the same in every run. */
  String marker() {
    return "__secret_" + name + "__";
  }
}
