package dev.fence.policy;

/**
 * The answer to one question of policy.
 *
 * @param rule the deciding rule, as a builder call such as {@code denyWrite(~/.ssh)} or as a phrase
 *     such as {@code default (no write grant)}
 * @param remedy for a refusal, an imperative clause that says what would allow the act
 * @param explicit whether a rule forbids the act, as opposed to none allowing it
 * @param grantable whether a grant of the target would allow it. What users are then told is not
 *     {@code remedy} but the grant that is safe to suggest, if there is one
 */
public record Verdict(
    boolean allowed, String rule, String remedy, boolean explicit, boolean grantable) {
  /** The act is allowed. */
  public static Verdict allow(String rule) {
    return new Verdict(true, rule, "", false, false);
  }

  /** A rule or a built-in guard forbids the act. */
  public static Verdict forbid(String rule, String remedy) {
    return new Verdict(false, rule, remedy, true, false);
  }

  /** No rule allows the act, and a grant of its path, host, port or socket would. */
  public static Verdict notGranted(String rule, String remedy) {
    return new Verdict(false, rule, remedy, false, true);
  }

  /** No rule allows the act, and what would is never suggested. The remedy suits any reader. */
  public static Verdict needsSetting(String rule, String remedy) {
    return new Verdict(false, rule, remedy, false, false);
  }
}
