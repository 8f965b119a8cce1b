package dev.fence.rules.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fence.text.Text;
import java.io.ByteArrayOutputStream;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Another HTTP proxy, {@code http://[user:password@]host[:port]}. It never prints credentials. */
public final class ProxyUrl {
  private static final Pattern URL =
      Pattern.compile("(?is)(?:([a-z][a-z0-9+.-]*)://)?(?:(.*)@)?([^@/]*)/?");
  private static final Pattern ESCAPE_OR_CHARACTER = Pattern.compile("(?s)%(\\p{XDigit}{2})|.");

  private final Endpoint endpoint;
  private final @Nullable String authorization;

  private ProxyUrl(Endpoint endpoint, @Nullable String authorization) {
    this.endpoint = endpoint;
    this.authorization = authorization;
  }

  /**
   * Parses a proxy's URL. The scheme may be left out, as is common in proxy variables.
   *
   * @param what the setting or variable that holds it, for the error
   * @throws dev.fence.SandboxException if it is malformed
   */
  public static ProxyUrl parse(String what, String url) {
    Matcher parts = URL.matcher(url.strip());
    Endpoint endpoint = parts.matches() ? Endpoint.parse(parts.group(3)) : null;
    if (endpoint == null) {
      // With its @ forgotten, a password cannot be told from the rest.
      String shown = url.contains("@") ? redact(url) : url.replaceFirst("(?s):(?!//).*", ":***");
      throw Text.invalid(what, shown, "give http://[user:password@]host:port");
    }
    if (parts.group(1) != null && !parts.group(1).equalsIgnoreCase("http")) {
      throw Text.invalid(
          what, redact(url), "only HTTP proxies are supported; give http://host:port");
    }
    return new ProxyUrl(endpoint.orPort(80), parts.group(2) == null ? null : basic(parts.group(2)));
  }

  /** Returns a URL with its credentials, if any, replaced by stars. */
  public static String redact(String url) {
    return url.replaceFirst("(?is)^(\\s*[a-z][a-z0-9+.-]*://)?.*@", "$1***@");
  }

  private static String basic(String credentials) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Matcher next =
        ESCAPE_OR_CHARACTER.matcher(credentials.contains(":") ? credentials : credentials + ":");
    while (next.find()) {
      if (next.group(1) != null) {
        bytes.write(Integer.parseInt(next.group(1), 16));
      } else {
        bytes.writeBytes(next.group().getBytes(UTF_8));
      }
    }
    return "Basic " + Base64.getEncoder().encodeToString(bytes.toByteArray());
  }

  /** Returns where the proxy listens. */
  public Endpoint endpoint() {
    return endpoint;
  }

  /** Returns the value for a {@code Proxy-Authorization} header, if there are credentials. */
  public Optional<String> authorization() {
    return Optional.ofNullable(authorization);
  }

  @Override
  public String toString() {
    return "http://" + endpoint;
  }
}
