package dev.fence;

import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.util.Optional;

/** What the policy says about one act, and by which rule. Immutable. */
public final class Decision {
  private final Verdict verdict;

  Decision(Verdict verdict) {
    this.verdict = verdict;
  }

  /** Returns whether the act is allowed. */
  public boolean allowed() {
    return verdict.allowed();
  }

  /** Returns the rule that decided, such as {@code denyWrite(~/.ssh)}. */
  public String rule() {
    return verdict.rule();
  }

  /** Returns what would allow a refused act, or nothing if it is allowed. */
  public Optional<String> remedy() {
    return allowed() ? Optional.empty() : Optional.of(verdict.remedy());
  }

  /** Returns one line for people. */
  @Override
  public String toString() {
    return Text.printable(
        allowed() ? "allowed by " + rule() : "denied by " + rule() + "; " + verdict.remedy());
  }
}
