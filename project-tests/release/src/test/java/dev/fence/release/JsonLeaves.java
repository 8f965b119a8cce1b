package dev.fence.release;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Flattens JSON, so that a failed comparison names the key that differs. */
final class JsonLeaves {
  private JsonLeaves() {}

  static JsonNode parse(String json) throws IOException {
    return new ObjectMapper().readTree(json);
  }

  /** Returns the innermost values, by paths such as {@code violations[0].kind}. */
  static Map<String, JsonNode> of(String json) throws IOException {
    Map<String, JsonNode> leaves = new LinkedHashMap<>();
    collect("", parse(json), leaves);
    return leaves;
  }

  /** Returns each path with its type, as in {@code violations[].count integer}. */
  static List<String> typedKeys(String json) throws IOException {
    return of(json).entrySet().stream()
        .map(leaf -> leaf.getKey().replaceAll("\\[\\d+]", "[]") + " " + type(leaf.getValue()))
        .distinct()
        .toList();
  }

  private static String type(JsonNode value) {
    return value.isIntegralNumber()
        ? "integer"
        : value.getNodeType().name().toLowerCase(Locale.ROOT);
  }

  private static void collect(String path, JsonNode node, Map<String, JsonNode> leaves) {
    if (node.isEmpty()) {
      leaves.put(path, node);
    } else if (node.isArray()) {
      for (int i = 0; i < node.size(); i++) {
        collect(path + "[" + i + "]", node.get(i), leaves);
      }
    } else {
      String prefix = path.isEmpty() ? "" : path + ".";
      node.properties().forEach(key -> collect(prefix + key.getKey(), key.getValue(), leaves));
    }
  }
}
