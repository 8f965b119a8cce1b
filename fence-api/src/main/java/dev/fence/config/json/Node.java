package dev.fence.config.json;

import dev.fence.SandboxException;
import dev.fence.text.Text;
import java.util.List;
import java.util.Map;

/**
 * A JSON value and the place where it was written.
 *
 * @param name the dotted keys that lead to it
 * @param text a string's content, or the spelling of a number or boolean
 */
public record Node(
    String source,
    int line,
    String name,
    Kind kind,
    String text,
    List<Node> items,
    Map<String, Node> members) {

  /** The types of JSON. */
  public enum Kind {
    OBJECT("an object in { }"),
    LIST("a list in [ ]"),
    STRING("a string in quotes"),
    NUMBER("a number"),
    BOOLEAN("true or false"),
    NULL("null");

    private final String phrase;

    Kind(String phrase) {
      this.phrase = phrase;
    }
  }

  /** Returns a member of this object, or a null if it has none of that name. */
  public Node get(String key) {
    Node member = asObject().get(key);
    return member != null
        ? member
        : new Node(source, line, join(name, key), Kind.NULL, "", List.of(), Map.of());
  }

  /** Programs that write settings put null for what is unset, so it passes for an empty value. */
  public boolean isNull() {
    return kind == Kind.NULL;
  }

  /** Returns whether this is null, false or empty. */
  public boolean saysNothing() {
    return items.isEmpty()
        && members.isEmpty()
        && (text.isEmpty() || (kind == Kind.BOOLEAN && text.equals("false")));
  }

  public Map<String, Node> asObject() {
    return isNull() ? Map.of() : expect(Kind.OBJECT).members;
  }

  public List<Node> asList() {
    return isNull() ? List.of() : expect(Kind.LIST).items;
  }

  /** Splits a list, so that each entry can be read, and fail, by itself. */
  public List<Node> oneItemLists() {
    return items.stream()
        .map(item -> new Node(source, item.line, name, kind, "", List.of(item), Map.of()))
        .toList();
  }

  public String asString() {
    return expect(Kind.STRING).text;
  }

  public Node expect(Kind wanted) {
    if (kind != wanted) {
      String subject = name.isEmpty() ? "the file" : name;
      throw error(subject + " must be " + wanted.phrase + ", but is " + kind.phrase);
    }
    return this;
  }

  /** Returns a printable message that starts with the file and line. */
  public String at(String message) {
    return Text.printable(source + ":" + line + ": " + message);
  }

  public SandboxException error(String message) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, at(message));
  }

  public static String join(String section, String key) {
    return section.isEmpty() ? key : section + "." + key;
  }
}
