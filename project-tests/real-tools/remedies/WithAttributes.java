import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.fence.testkit.Sandboxed;
import org.junit.jupiter.api.Test;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;

/** Runs its arguments from a test. compare.sh puts the attributes in place of the comment. */
@Sandboxed(/* GRANTS */ )
final class WithAttributes {
  @Test
  void job() throws Exception {
    Process job =
        new ProcessBuilder(System.getProperty("job").split("\n")).redirectErrorStream(true).start();
    job.getOutputStream().close();
    job.getInputStream().transferTo(System.out);
    assertEquals(0, job.waitFor());
  }

  public static void main(String[] argv) {
    System.setProperty("job", String.join("\n", argv));
    var listener = new SummaryGeneratingListener();
    var request = LauncherDiscoveryRequestBuilder.request();
    LauncherFactory.create()
        .execute(request.selectors(selectClass(WithAttributes.class)).build(), listener);
    var summary = listener.getSummary();
    summary.getFailures().forEach(failure -> System.err.println(failure.getException()));
    System.exit(summary.getTestsSucceededCount() == 1 && summary.getFailures().isEmpty() ? 0 : 1);
  }
}
