package dev.fence.testkit;

import static java.util.Objects.requireNonNull;

import dev.fence.Sandbox;
import dev.fence.SandboxException;
import dev.fence.testkit.config.Configuration;
import dev.fence.testkit.fork.ForkMain;
import java.util.function.Consumer;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolver;

/**
 * Gives a {@link Sandbox} parameter to tests that stay in this JVM and start confined commands, and
 * closes it afterwards, which kills what still runs.
 *
 * <pre>
 * &#64;RegisterExtension
 * FenceExtension fence = FenceExtension.with(rules -&gt; rules.allowWrite(workspace));
 *
 * &#64;Test
 * void installsOffline(Sandbox sandbox) {
 *   assertThat(sandbox.run("./install.sh")).hasExitCode(0).hasNoViolations();
 * }
 * </pre>
 *
 * <p>A test shares one sandbox with its constructor and its {@code @BeforeEach} and
 * {@code @AfterEach} methods. {@code @BeforeAll} and {@code @AfterAll} methods share another, which
 * lives as long as the class. On a host with no backend the tests fail, unless the configuration
 * parameter {@code dev.fence.testkit.skipIfUnsupported} is true.
 */
public final class FenceExtension implements ExecutionCondition, ParameterResolver {
  private final Consumer<? super Sandbox.Builder> rules;

  /** Creates an extension with the default policy, as {@code @ExtendWith} does. */
  public FenceExtension() {
    this(builder -> {});
  }

  private FenceExtension(Consumer<? super Sandbox.Builder> rules) {
    this.rules = rules;
  }

  /**
   * Returns an extension that sets up each sandbox with this function. It is called when a sandbox
   * is first needed, so it can use {@code @TempDir} fields.
   */
  public static FenceExtension with(Consumer<? super Sandbox.Builder> rules) {
    return new FenceExtension(requireNonNull(rules));
  }

  @Override
  public ExtensionContextScope getTestInstantiationExtensionContextScope(ExtensionContext root) {
    return ExtensionContextScope.TEST_METHOD;
  }

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    if (!ForkMain.isThisJvm()
        && new Configuration(context::getConfigurationParameter).skipsIfUnsupported()) {
      try {
        Sandbox.builder().build().close();
      } catch (SandboxException e) {
        if (e.reason() != SandboxException.Reason.UNSUPPORTED) {
          throw e;
        }
        return ConditionEvaluationResult.disabled(String.valueOf(e.getMessage()));
      }
    }
    return ConditionEvaluationResult.enabled("not skipped for lack of a backend");
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == Sandbox.class;
  }

  @Override
  public Sandbox resolveParameter(ParameterContext parameter, ExtensionContext context) {
    // A store also answers with its ancestors' values, so the namespace names the context.
    ExtensionContext.Store store =
        context.getStore(ExtensionContext.Namespace.create(this, context.getUniqueId()));
    Held held = store.get(Held.class, Held.class);
    if (held == null) {
      held = new Held(build());
      store.put(Held.class, held);
    }
    return held.sandbox;
  }

  private Sandbox build() {
    if (ForkMain.isThisJvm()) {
      throw new SandboxException(
          SandboxException.Reason.INVALID_INPUT,
          "FenceExtension cannot start a sandbox inside a sandboxed test. Remove @Sandboxed, or list"
              + " the class in "
              + Configuration.UNCONFINED
              + " if the whole suite is sandboxed.");
    }
    Sandbox.Builder builder = Sandbox.builder();
    rules.accept(builder);
    return builder.build();
  }

  /** Both interfaces, since a suite can tell JUnit not to close plain {@link AutoCloseable}s. */
  @SuppressWarnings("deprecation")
  private static final class Held
      implements AutoCloseable, ExtensionContext.Store.CloseableResource {
    final Sandbox sandbox;

    Held(Sandbox sandbox) {
      this.sandbox = sandbox;
    }

    @Override
    public void close() {
      sandbox.close();
    }
  }
}
