package dev.fence.release;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Lists what the published schema lets a policy file say. */
final class PolicySchema {
  private static final Path FILE = Path.of("docs/schema/fence.schema.json");

  private PolicySchema() {}

  /** Returns a line for each key and type, and for each key and value that it enumerates. */
  static List<String> typedKeys() throws IOException {
    List<String> lines = new ArrayList<>();
    collect("", JsonLeaves.parse(Files.readString(FILE)), lines);
    return lines;
  }

  private static void collect(String prefix, JsonNode section, List<String> lines) {
    for (Map.Entry<String, JsonNode> property : section.get("properties").properties()) {
      String key = prefix + property.getKey();
      if (property.getValue().has("properties")) {
        collect(key + ".", property.getValue(), lines);
      } else {
        describe(key, property.getValue(), lines);
      }
    }
  }

  private static void describe(String key, JsonNode schema, List<String> lines) {
    JsonNode types = schema.path("type");
    if (types.isTextual()) {
      lines.add(key + " " + types.asText());
    }
    types.forEach(type -> lines.add(key + " " + type.asText()));
    schema.path("enum").forEach(value -> lines.add(key + " " + value));
    schema.path("items").path("enum").forEach(value -> lines.add(key + " [" + value + "]"));
    schema.path("anyOf").forEach(choice -> describe(key, choice, lines));
    schema.path("oneOf").forEach(choice -> describe(key, choice, lines));
  }
}
