package dev.fence;

import dev.fence.policy.Verdict;
import dev.fence.text.Text;
import java.util.Optional;
import java.util.function.Supplier;

/** What the policy says about one act, and by which rule. Immutable. */
public final class Decision {
  private final Verdict verdict;
  private final Supplier<String> remedy;

  Decision(Verdict verdict) {
    this(verdict, verdict::remedy);
  }

  Decision(Verdict verdict, Supplier<String> remedy) {
    this.remedy = remedy;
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

  /** Returns what {@link Violation#remedy()} would say, or nothing if the act is allowed. */
  public Optional<String> remedy() {
    return allowed() ? Optional.empty() : Optional.of(remedy.get());
  }

  /** Returns one line for people. */
  @Override
  public String toString() {
    return Text.printable(
        allowed() ? "allowed by " + rule() : "denied by " + rule() + "; " + remedy.get());
  }
}
