package dev.fence.testkit;

import dev.fence.testkit.config.Unconfined;
import dev.fence.testkit.fork.ForkMain;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails a sandboxed test that Jupiter is about to run outside, under a launcher that loads no
 * filters. A condition comes earliest, but conditions can be switched off, so callbacks check too.
 */
final class UnconfinedGuard implements ExecutionCondition, BeforeAllCallback, BeforeEachCallback {
  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    requireSandbox();
    return ConditionEvaluationResult.enabled("in the sandbox");
  }

  @Override
  public void beforeAll(ExtensionContext context) {
    requireSandbox();
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    requireSandbox();
  }

  private static void requireSandbox() {
    if (!ForkMain.isThisJvm()) {
      throw Unconfined.filterIsOff();
    }
  }
}
