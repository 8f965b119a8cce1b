package dev.fence.testkit.wire;

import java.util.List;

/**
 * The tests of one top-level class that a fork is to run.
 *
 * @param id the class's unique id
 * @param kept the ids of those tests, since the selectors may find others too
 */
public record ClassTests(String id, List<String> selectors, List<String> kept) {
  /** Reads a message that {@link #toMessage} made. */
  public static ClassTests from(Message message) {
    return new ClassTests(message.text(), message.texts(), message.texts());
  }

  /** Returns it as a message. */
  public Message.Builder toMessage() {
    return Message.of(Message.Topic.CLASS).text(id).texts(selectors).texts(kept);
  }
}
