package dev.fence.policy;

/**
 * The answer to one question of policy.
 *
 * @param rule the deciding rule, as a builder call such as {@code denyWrite(~/.ssh)} or as a phrase
 *     such as {@code default (no write grant)}
 * @param remedy for a refusal, an imperative clause that says what would allow the act
 * @param explicit whether a rule forbids the act, as opposed to none allowing it
 */
public record Verdict(boolean allowed, String rule, String remedy, boolean explicit) {
  /** The act is allowed. */
  public static Verdict allow(String rule) {
    return new Verdict(true, rule, "", false);
  }

  /** A rule or a built-in guard forbids the act. */
  public static Verdict forbid(String rule, String remedy) {
    return new Verdict(false, rule, remedy, true);
  }

  /** No rule allows the act. */
  public static Verdict notGranted(String rule, String remedy) {
    return new Verdict(false, rule, remedy, false);
  }
}
