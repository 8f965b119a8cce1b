package dev.fence;

import dev.fence.journal.Journal;

/**
 * A moment to which the tracked folders can be rolled back, any number of times. It serves its
 * sandbox and that sandbox's sessions, until a rollback goes back to before it.
 *
 * @see Sandbox#checkpoint()
 */
public final class Checkpoint {
  final Journal.Mark mark;

  Checkpoint(Journal.Mark mark) {
    this.mark = mark;
  }
}
