/** Runs JUnit tests in a sandbox, and makes assertions about sandboxed commands. */
module dev.fence.testkit {
  requires transitive dev.fence;
  requires transitive org.assertj.core;
  requires transitive org.junit.jupiter.api;
  requires com.fasterxml.jackson.databind;
  requires java.management;
  requires org.junit.jupiter.params;
  requires org.junit.platform.engine;
  requires org.junit.platform.launcher;

  exports dev.fence.testkit;

  opens dev.fence.testkit to
      org.junit.platform.commons;
  opens dev.fence.testkit.report to
      com.fasterxml.jackson.databind;

  uses org.junit.platform.engine.TestEngine;

  provides org.junit.platform.engine.TestEngine with
      dev.fence.testkit.engine.FenceEngine;
  provides org.junit.platform.launcher.LauncherDiscoveryListener with
      dev.fence.testkit.engine.ClaimedTests;
  provides org.junit.platform.launcher.TestExecutionListener with
      dev.fence.testkit.report.SuiteListener;
  provides org.junit.platform.launcher.PostDiscoveryFilter with
      dev.fence.testkit.engine.OriginalsFilter;
}
