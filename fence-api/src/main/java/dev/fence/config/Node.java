package dev.fence.config;

import dev.fence.SandboxException;
import dev.fence.policy.Text;
import java.util.List;
import java.util.Map;

/**
 * A JSON value and the place where it was written.
 *
 * @param name the dotted keys that lead to it
 * @param text a string's content, or the spelling of a number or boolean
 */
record Node(
    String source,
    int line,
    String name,
    Kind kind,
    String text,
    List<Node> items,
    Map<String, Node> members) {

  /** The types of JSON. */
  enum Kind {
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
  Node get(String key) {
    Node member = asObject().get(key);
    return member != null
        ? member
        : new Node(source, line, join(name, key), Kind.NULL, "", List.of(), Map.of());
  }

  /** Programs that write settings put null for what is unset, so it passes for an empty value. */
  boolean isNull() {
    return kind == Kind.NULL;
  }

  /** Returns whether this is null, false or empty. */
  boolean saysNothing() {
    return items.isEmpty()
        && members.isEmpty()
        && (text.isEmpty() || (kind == Kind.BOOLEAN && text.equals("false")));
  }

  Map<String, Node> asObject() {
    return isNull() ? Map.of() : expect(Kind.OBJECT).members;
  }

  List<Node> asList() {
    return isNull() ? List.of() : expect(Kind.LIST).items;
  }

  /** Splits a list, so that each entry can be read, and fail, by itself. */
  List<Node> oneItemLists() {
    return items.stream()
        .map(item -> new Node(source, item.line, name, kind, "", List.of(item), Map.of()))
        .toList();
  }

  String asString() {
    return expect(Kind.STRING).text;
  }

  Node expect(Kind wanted) {
    if (kind != wanted) {
      String subject = name.isEmpty() ? "the file" : name;
      throw error(subject + " must be " + wanted.phrase + ", but is " + kind.phrase);
    }
    return this;
  }

  /** Returns a printable message that starts with the file and line. */
  String at(String message) {
    return Text.printable(source + ":" + line + ": " + message);
  }

  SandboxException error(String message) {
    return new SandboxException(SandboxException.Reason.INVALID_INPUT, at(message));
  }

  static String join(String section, String key) {
    return section.isEmpty() ? key : section + "." + key;
  }
}
