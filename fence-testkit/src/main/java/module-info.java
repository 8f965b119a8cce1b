/** Runs JUnit tests in a sandbox, and makes assertions about sandboxed commands. */
@SuppressWarnings("opens")
module dev.fence.testkit {
  requires transitive dev.fence;
  requires transitive org.assertj.core;
  requires transitive org.junit.jupiter.api;
  requires java.management;
  requires java.net.http;
  requires jdk.httpserver;
  requires org.junit.jupiter.params;
  requires org.junit.platform.launcher;

  exports dev.fence.testkit;

  opens dev.fence.testkit.conformance to
      org.junit.platform.commons;
}
