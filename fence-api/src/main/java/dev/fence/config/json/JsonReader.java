package dev.fence.config.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads JSON with comments and trailing commas into {@link Node}s. */
public final class JsonReader {
  private static final int MAX_DEPTH = 32;

  /** A class apart, so that Jackson's release can be checked before this fails on it. */
  private static final class Shared {
    /** The default pool would leave buffers in the caller's thread. */
    static final JsonFactory FACTORY =
        new JsonFactoryBuilder()
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
            .build();
  }

  private final String source;
  private final JsonParser parser;
  private final boolean undecodable;

  private JsonReader(String source, JsonParser parser, boolean undecodable) {
    this.source = source;
    this.parser = parser;
    this.undecodable = undecodable;
  }

  static JsonFactory factory() {
    OldestJackson.require();
    return Shared.FACTORY;
  }

  /** Reads the one object that a file holds. */
  public static Node read(Path file) {
    return read(file.toString(), TextFile.read(file));
  }

  /** Reads the one object that a text holds. */
  public static Node read(String source, String text) {
    if (text.length() > TextFile.MAX_BYTES) {
      throw TextFile.tooLarge(source);
    }
    // With a line break at the end, a last line may be a comment.
    char[] chars = (text + "\n").toCharArray();
    int start = chars[0] == '\ufeff' ? 1 : 0;
    try (JsonParser parser = factory().createParser(chars, start, chars.length - start)) {
      return new JsonReader(source, parser, text.indexOf(TextFile.UNDECODABLE) >= 0).document();
    } catch (IOException impossibleInMemory) {
      throw new UncheckedIOException(impossibleInMemory);
    }
  }

  private Node document() throws IOException {
    try {
      if (parser.nextToken() == null) {
        throw error(1, "it is empty; write {} for no rules");
      }
      Node root = value("", line(), 1).expect(Node.Kind.OBJECT);
      if (parser.nextToken() != null) {
        throw error(line(), "there is more after the closing }; put every key inside one object");
      }
      return root;
    } catch (JsonProcessingException e) {
      int line = (e.getLocation() != null ? e.getLocation() : parser.currentLocation()).getLineNr();
      throw error(line, "this is not valid JSON: " + explain(e));
    }
  }

  private Node value(String name, int line, int depth) throws IOException {
    JsonToken token = parser.currentToken();
    if (token.isStructStart() && depth > MAX_DEPTH) {
      throw error(line, "it is nested more than " + MAX_DEPTH + " levels deep; flatten it");
    }
    if (token == JsonToken.START_OBJECT) {
      return new Node(source, line, name, Node.Kind.OBJECT, "", List.of(), members(name, depth));
    }
    if (token == JsonToken.START_ARRAY) {
      List<Node> items = new ArrayList<>();
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        items.add(value("an entry of " + name, line(), depth + 1));
      }
      return new Node(source, line, name, Node.Kind.LIST, "", items, Map.of());
    }
    if (token == JsonToken.VALUE_NULL) {
      return new Node(source, line, name, Node.Kind.NULL, "", List.of(), Map.of());
    }
    Node.Kind kind =
        token.isBoolean()
            ? Node.Kind.BOOLEAN
            : token.isNumeric() ? Node.Kind.NUMBER : Node.Kind.STRING;
    return new Node(source, line, name, kind, text(), List.of(), Map.of());
  }

  private Map<String, Node> members(String section, int depth) throws IOException {
    Map<String, Node> members = new LinkedHashMap<>();
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      String key = text();
      int line = line();
      parser.nextToken();
      Node first = members.put(key, value(Node.join(section, key), line, depth + 1));
      if (first != null && !key.equals("//")) {
        throw error(
            line,
            "duplicate key \"%s\", first on line %s; merge the two".formatted(key, first.line()));
      }
    }
    return members;
  }

  /** A guess at the encoding could turn a deny rule into one that matches nothing. */
  private String text() throws IOException {
    String text = parser.getText();
    if (undecodable && text.indexOf(TextFile.UNDECODABLE) >= 0) {
      throw error(line(), "this line is in an unknown encoding; save the file as UTF-8");
    }
    return text;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }

  private static String explain(JsonProcessingException e) {
    String message = e.getOriginalMessage();
    if (e instanceof JsonEOFException || message.contains("end-of-input")) {
      return "it ends too soon; add the missing quote, */, ] or }";
    }
    if (message.matches("(?s).*code (39|821[67]|822[01])\\b.*")) {
      return "use straight double quotes";
    }
    if (message.contains("code 160)")) {
      return "replace the no-break space with a plain one";
    }
    if (message.contains("code 35)")) {
      return "start a comment with //, not #";
    }
    if (message.contains("character escape")) {
      return "write a backslash as \\\\";
    }
    // The rest of the parser's message is about its own options.
    return message.replaceFirst("(?s)(: enable `| \\(for \\w+ starting| \\(consider).*", "");
  }

  private SandboxException error(int line, String message) {
    return new SandboxException(
        SandboxException.Reason.INVALID_INPUT,
        Text.printable(source + ":" + line + ": " + message));
  }
}
