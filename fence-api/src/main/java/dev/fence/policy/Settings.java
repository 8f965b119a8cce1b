package dev.fence.policy;

import dev.fence.SandboxException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A policy as written: immutable values by {@link Key}, checked as they are added, with no path
 * resolved yet.
 */
public final class Settings {
  /** Throws a {@link SandboxException} for a value that its key cannot have. */
  public interface Validator {
    /** Checks a text, a number or one entry of a list. */
    void check(Key key, String value);

    /** Checks one entry of a map. */
    void checkEntry(Key key, String name, String value);
  }

  private final Validator validator;
  private final Map<Key, List<String>> values;
  private final Map<Key, Map<String, List<String>>> tables;

  private Settings(
      Validator validator,
      Map<Key, List<String>> values,
      Map<Key, Map<String, List<String>>> tables) {
    this.validator = validator;
    this.values = values;
    this.tables = tables;
  }

  /** Returns empty settings, to which only what the validator accepts can be added. */
  public static Settings checkedBy(Validator validator) {
    return new Settings(validator, Map.of(), Map.of());
  }

  /** Returns whether the key has a value. */
  public boolean has(Key key) {
    return values.containsKey(key) || tables.containsKey(key);
  }

  /** Returns whether a flag or switch is on. */
  public boolean flag(Key key) {
    return flag(key, false);
  }

  /** Returns a switch, or the fallback if it is unset. */
  public boolean flag(Key key, boolean fallback) {
    return text(key).map(Boolean::parseBoolean).orElse(fallback);
  }

  /** Returns a text or number. */
  public Optional<String> text(Key key) {
    return list(key).stream().findFirst();
  }

  /** Returns a list, without repeats. */
  public List<String> list(Key key) {
    return values.getOrDefault(key, List.of());
  }

  /** Returns a map. */
  public Map<String, String> map(Key key) {
    Map<String, String> map = new LinkedHashMap<>();
    listMap(key).forEach((name, value) -> map.put(name, value.get(0)));
    return map;
  }

  /** Returns a map of lists. */
  public Map<String, List<String>> listMap(Key key) {
    return tables.getOrDefault(key, Map.of());
  }

  /** Joins a flag or switch to these settings, as its type says. */
  public Settings with(Key key, boolean on) {
    return with(key, List.of(Boolean.toString(on)));
  }

  /** Joins a text, a number or one more entry of a list to these settings. */
  public Settings with(Key key, String value) {
    return with(key, List.of(value));
  }

  /**
   * Joins values to these settings, as the key's type says.
   *
   * @throws SandboxException if a value is malformed
   */
  public Settings with(Key key, List<String> added) {
    added.forEach(value -> validator.check(key, value));
    return joined(key, added);
  }

  /**
   * Joins an entry of a map, or of a map of lists, to these settings.
   *
   * @throws SandboxException if the entry is malformed
   */
  public Settings withEntry(Key key, String name, String value) {
    validator.checkEntry(key, name, value);
    return joinedEntry(key, name, List.of(value));
  }

  /** Returns these settings with a key unset. */
  public Settings without(Key key) {
    Map<Key, List<String>> newValues = copy(values);
    Map<Key, Map<String, List<String>>> newTables = copy(tables);
    newValues.remove(key);
    newTables.remove(key);
    return new Settings(validator, newValues, newTables);
  }

  /** Returns these settings without some entries of a list. */
  public Settings without(Key key, Predicate<String> unwanted) {
    List<String> kept = new ArrayList<>(list(key));
    return kept.removeIf(unwanted) ? without(key).joined(key, kept) : this;
  }

  /** Returns these settings as extended by a child policy. */
  public Settings extendedBy(Settings child) {
    Settings result = this;
    for (Key key : Key.values()) {
      result = result.joined(key, child.list(key));
      for (Map.Entry<String, List<String>> entry : child.listMap(key).entrySet()) {
        result = result.joinedEntry(key, entry.getKey(), entry.getValue());
      }
    }
    return result;
  }

  private Settings joined(Key key, List<String> added) {
    if (added.isEmpty() || (key.type() == Key.Type.FLAG && !added.contains("true"))) {
      return this;
    }
    Map<Key, List<String>> changed = copy(values);
    changed.put(key, join(key, list(key), added));
    return new Settings(validator, changed, tables);
  }

  private Settings joinedEntry(Key key, String name, List<String> added) {
    Map<String, List<String>> table = new LinkedHashMap<>(listMap(key));
    table.put(name, join(key, table.getOrDefault(name, List.of()), added));
    Map<Key, Map<String, List<String>>> changed = copy(tables);
    changed.put(key, Collections.unmodifiableMap(table));
    return new Settings(validator, values, changed);
  }

  private static List<String> join(Key key, List<String> old, List<String> added) {
    return switch (key.type()) {
      case LIST, NUMBER_LIST, LIST_MAP -> {
        Set<String> all = new LinkedHashSet<>(old);
        all.addAll(added);
        yield List.copyOf(all);
      }
      case FLAG, SWITCH, TEXT, NUMBER, MAP -> List.of(added.get(added.size() - 1));
    };
  }

  private static <T> Map<Key, T> copy(Map<Key, T> map) {
    Map<Key, T> copy = new EnumMap<>(Key.class);
    copy.putAll(map);
    return copy;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Settings that
        && values.equals(that.values)
        && tables.equals(that.tables);
  }

  @Override
  public int hashCode() {
    return Objects.hash(values, tables);
  }
}
