package dev.fence.cli.hook;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.fence.SandboxException;
import dev.fence.config.json.JsonWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A JSON value and where it lies in its text, so that a file can be changed in one place only.
 * Loading Databind would take longer than all the rest of a hook's answer.
 *
 * @param from where it starts, with its key if it has one
 * @param text a string's content, or the spelling of another scalar
 * @param children an array's items or an object's members
 */
record Json(JsonToken kind, String key, int from, int to, String text, List<Json> children)
    implements JsonWriter.Content {
  private static final Json ABSENT = new Json(JsonToken.VALUE_NULL, "", 0, 0, "null", List.of());

  /** With a key given twice, the agent and the hook might each read another command. */
  private static final JsonFactory FACTORY =
      new JsonFactoryBuilder()
          .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .build();

  /** Reads a text that holds one object. */
  static Json parse(String text) {
    try (JsonParser parser = FACTORY.createParser(text.toCharArray())) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw malformed("it is not a JSON object");
      }
      Json root = read(parser, "", offset(parser));
      if (parser.nextToken() != null) {
        throw malformed("there is more after the closing }");
      }
      return root;
    } catch (JsonProcessingException e) {
      String line = e.getLocation() == null ? "" : " on line " + e.getLocation().getLineNr();
      String why = e.getOriginalMessage().replaceFirst("(?s) \\((start marker|for).*", "");
      throw malformed("it is not valid JSON" + line + ": " + why);
    } catch (IOException impossibleInMemory) {
      throw new UncheckedIOException(impossibleInMemory);
    }
  }

  private static Json read(JsonParser parser, String key, int from) throws IOException {
    JsonToken kind = parser.currentToken();
    List<Json> children = new ArrayList<>();
    while (kind.isStructStart() && !parser.nextToken().isStructEnd()) {
      int start = offset(parser);
      String name = "";
      if (kind == JsonToken.START_OBJECT) {
        name = parser.getText();
        parser.nextToken();
      }
      children.add(read(parser, name, start));
    }
    String text = parser.getText();
    int to =
        kind == JsonToken.VALUE_STRING
            ? (int) parser.currentLocation().getCharOffset()
            : offset(parser) + text.length();
    return new Json(kind, key, from, to, text, children);
  }

  private static int offset(JsonParser parser) {
    return (int) parser.currentTokenLocation().getCharOffset();
  }

  static SandboxException malformed(String why) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, why);
  }

  /** Returns a member, or a null if there is none of that name. */
  Json get(String name) {
    for (Json child : children) {
      if (child.key.equals(name)) {
        return child;
      }
    }
    return ABSENT;
  }

  boolean isAbsent() {
    return to == 0;
  }

  boolean isString() {
    return kind == JsonToken.VALUE_STRING;
  }

  /** Returns the first of these members that is a string with something in it, or else "". */
  String firstString(String... names) {
    for (String name : names) {
      if (get(name).isString() && !get(name).text.isEmpty()) {
        return get(name).text;
      }
    }
    return "";
  }

  /** Returns this object's members, with one of them replaced. */
  Map<String, Object> with(String name, Object value) {
    Map<String, Object> members = members();
    members.put(name, value);
    return members;
  }

  private Map<String, Object> members() {
    Map<String, Object> members = new LinkedHashMap<>();
    for (Json child : children) {
      members.put(child.key, child);
    }
    return members;
  }

  /** Returns an object of these names and values, in this order. */
  static Map<String, Object> object(Object... namesAndValues) {
    Map<String, Object> members = new LinkedHashMap<>();
    for (int i = 0; i < namesAndValues.length; i += 2) {
      members.put(namesAndValues[i].toString(), namesAndValues[i + 1]);
    }
    return members;
  }

  @Override
  public void writeTo(JsonGenerator out) throws IOException {
    switch (kind) {
      case START_OBJECT -> JsonWriter.write(members(), out);
      case START_ARRAY -> JsonWriter.write(children, out);
      case VALUE_STRING -> out.writeString(text);
      default -> out.writeRawValue(text);
    }
  }
}
