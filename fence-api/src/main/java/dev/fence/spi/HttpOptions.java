package dev.fence.spi;

import dev.fence.text.Text;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What a builder knows about HTTP that is not policy. Immutable.
 *
 * @param suppliers by name, for the secrets that do not come from the host's variables
 * @param ignored the parameters and JSON fields that replay does not compare
 * @param keptHeaders the credential headers that a recording keeps
 */
public record HttpOptions(
    Map<String, Supplier<String>> suppliers,
    @Nullable Path recording,
    @Nullable Path replay,
    Set<String> ignored,
    Set<String> keptHeaders) {

  public static final HttpOptions NONE = new HttpOptions(Map.of(), null, null, Set.of(), Set.of());

  public HttpOptions supplying(String name, Supplier<String> value) {
    Map<String, Supplier<String>> all = new HashMap<>(suppliers);
    all.put(name, value);
    return new HttpOptions(Map.copyOf(all), recording, replay, ignored, keptHeaders);
  }

  public HttpOptions recordingTo(Path file) {
    return new HttpOptions(suppliers, file.toAbsolutePath(), replay, ignored, keptHeaders);
  }

  public HttpOptions replaying(Path file) {
    return new HttpOptions(suppliers, recording, file.toAbsolutePath(), ignored, keptHeaders);
  }

  public HttpOptions ignoring(String... names) {
    return new HttpOptions(suppliers, recording, replay, plus(ignored, names), keptHeaders);
  }

  public HttpOptions keeping(String... headers) {
    return new HttpOptions(suppliers, recording, replay, ignored, plus(keptHeaders, headers));
  }

  private static Set<String> plus(Set<String> old, String[] names) {
    Set<String> all = new HashSet<>(old);
    for (String name : names) {
      if (name.isBlank()) {
        throw Text.invalid("name", name, "give a name that is not empty");
      }
      all.add(name.strip());
    }
    return Set.copyOf(all);
  }
}
