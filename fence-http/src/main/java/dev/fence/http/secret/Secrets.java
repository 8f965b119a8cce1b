package dev.fence.http.secret;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.fence.http.body.Replacer;
import dev.fence.net.http.Origin;
import dev.fence.net.http.Route;
import dev.fence.policy.Key;
import dev.fence.policy.Settings;
import dev.fence.rules.host.Endpoint;
import dev.fence.text.PathText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** The secrets of one sandbox, and the values that they have had. Thread-safe. */
public final class Secrets {
  /** Matches what stands for any secret in a recording. */
  public static final Pattern MARKER = Pattern.compile("__secret_\\w+__");

  /** How many values of suppliers that rotate theirs are still taken out of responses. */
  private static final int MAX_VALUES = 256;

  private final List<Secret> all = new ArrayList<>();

  /** The value that was used longest ago comes first. */
  private final Map<String, Secret> values = new LinkedHashMap<>(16, 0.75f, true);

  private volatile Replacer scrubber;

  /**
   * Reads each secret's value.
   *
   * @throws dev.fence.SandboxException if one has none
   */
  public Secrets(
      Settings settings,
      Map<String, Supplier<String>> suppliers,
      Map<String, String> hostVariables) {
    for (Map.Entry<String, List<String>> entry : settings.listMap(Key.SECRETS).entrySet()) {
      String name = entry.getKey();
      String variable = hostVariables.getOrDefault(name, "");
      if (suppliers.containsKey(name)
          || !variable.isBlank()
          || !settings.list(Key.OPTIONAL_SECRETS).contains(name)) {
        all.add(new Secret(name, entry.getValue(), suppliers.get(name), variable));
      }
    }
    all.forEach(secret -> values.put(secret.firstValue, secret));
    scrubber = new Replacer(spellings(secret -> secret.placeholder));
  }

  public boolean cover(Endpoint endpoint) {
    return all.stream().anyMatch(secret -> secret.goesTo(endpoint));
  }

  /** Returns an origin that puts in and takes out the secrets, if the route's host has any. */
  public Origin guard(Route route, Origin host) {
    List<Secret> own = all.stream().filter(secret -> secret.goesTo(route.endpoint())).toList();
    return own.isEmpty() ? host : new SecretOrigin(this, own, route, host);
  }

  /** Returns the variables with the placeholders set, and put in for any copy of a value. */
  public Map<String, String> mask(Map<String, String> given) {
    Map<String, String> variables = new LinkedHashMap<>(given);
    for (Secret secret : all) {
      if (secret.firstValue.length() >= Spellings.DISTINCTIVE) {
        String value = PathText.decode(secret.firstValue.getBytes(ISO_8859_1));
        variables.replaceAll((name, text) -> text.replace(value, secret.placeholder));
      }
    }
    all.forEach(secret -> variables.put(secret.name, secret.placeholder));
    return variables;
  }

  /** Returns a secret's value now, which from now on is taken out of responses. May block. */
  String reveal(Secret secret) {
    String value = secret.value();
    synchronized (this) {
      if (values.put(value, secret) == null) {
        if (values.size() > all.size() + MAX_VALUES) {
          values.keySet().stream()
              .filter(old -> all.stream().noneMatch(each -> each.firstValue.equals(old)))
              .findFirst()
              .ifPresent(values::remove);
        }
        scrubber = new Replacer(spellings(each -> each.placeholder));
      }
    }
    return value;
  }

  private synchronized Map<String, String> spellings(Function<Secret, String> standIn) {
    Map<String, String> table = new HashMap<>();
    values.forEach((value, secret) -> Spellings.addAll(value, standIn.apply(secret), table));
    return table;
  }

  /** Returns what turns values into placeholders. */
  public Replacer scrubber() {
    return scrubber;
  }

  /** Returns what turns values and placeholders into the markers of a recording. */
  public Replacer toMarkers() {
    Map<String, String> table = spellings(Secret::marker);
    all.forEach(secret -> table.put(secret.placeholder, secret.marker()));
    return new Replacer(table);
  }

  /** Returns what turns the markers of a recording into placeholders. */
  public Replacer fromMarkers() {
    Map<String, String> table = new HashMap<>();
    all.forEach(secret -> table.put(secret.marker(), secret.placeholder));
    return new Replacer(table);
  }
}
