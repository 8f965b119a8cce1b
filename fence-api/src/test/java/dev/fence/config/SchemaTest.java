package dev.fence.config;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fence.config.json.JsonReader;
import dev.fence.config.json.Node;
import dev.fence.config.template.Template;
import dev.fence.policy.Key;
import dev.fence.rules.CheckedSettings;
import dev.fence.rules.file.BuiltIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the JSON Schema and the reference pages true. */
class SchemaTest {
  private static final Path DOCS = Path.of("../docs");

  private final Map<String, Node> leaves = new TreeMap<>();

  SchemaTest() {
    collect("", JsonReader.read(DOCS.resolve("schema/fence.schema.json")));
  }

  private void collect(String path, Node schema) {
    if (schema.get("properties").isNull()) {
      leaves.put(path, schema);
    }
    schema.get("properties").asObject().forEach((key, sub) -> collect(Node.join(path, key), sub));
  }

  private static List<String> texts(Node node) {
    return node.kind() == Node.Kind.STRING
        ? List.of(node.text())
        : node.asList().stream().map(Node::text).toList();
  }

  private static String shape(Node schema) {
    Node inner =
        schema.get("items").isNull() ? schema.get("additionalProperties") : schema.get("items");
    boolean nests = inner.kind() == Node.Kind.OBJECT;
    return texts(schema.get("type")).get(0) + (nests ? " of " + shape(inner) : "");
  }

  @Test
  void theSchemaHasEveryKeyWithItsTypeAndNoOther() {
    for (Key key : Key.values()) {
      assertThat(leaves).containsKey(key.path());
      Node schema = leaves.remove(key.path());
      assertThat(schema.get("description").asString()).isNotBlank();
      assertThat(shape(schema))
          .as(key.path())
          .isEqualTo(
              switch (key.type()) {
                case FLAG, SWITCH -> "boolean";
                case TEXT -> "string";
                case NUMBER -> key == Key.CPUS ? "number" : "integer";
                case LIST -> "array of string";
                case NUMBER_LIST -> "array of integer";
                case MAP -> "object of string";
                case LIST_MAP ->
                    key == Key.SECRETS ? "object of object" : "object of array of string";
              });
    }
    assertThat(leaves).containsOnlyKeys("extends");
  }

  @Test
  void theSchemasChoicesAreTheProducts() {
    for (Key key : Key.values()) {
      for (String choice : texts(leaves.get(key.path()).get("enum"))) {
        assertThat(CheckedSettings.EMPTY.with(key, choice).text(key)).contains(choice);
      }
    }
    assertThat(texts(leaves.get("extends").get("examples"))).isEqualTo(Template.ids());
    assertThat(texts(leaves.get(Key.ALLOW_PROTECTED.path()).get("items").get("enum")))
        .isEqualTo(Stream.of(BuiltIn.values()).map(BuiltIn::id).toList());
  }

  @Test
  void theReferenceNamesEveryKeyProtectionAndTemplate() throws IOException {
    String reference = Files.readString(DOCS.resolve("policy.md"));
    for (Key key : Key.values()) {
      assertThat(reference).contains("`" + key.path() + "`");
    }
    for (BuiltIn builtIn : BuiltIn.values()) {
      assertThat(reference).contains("`" + builtIn.id() + "`");
      assertThat(builtIn.paths()).allMatch(reference::contains);
    }
    String templates = Files.readString(DOCS.resolve("templates.md"));
    Template.ids().forEach(id -> assertThat(templates).contains("`" + id + "`"));
  }
}
