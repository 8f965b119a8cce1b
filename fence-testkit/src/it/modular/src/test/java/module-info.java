open module shop {
  requires dev.fence.testkit;
  requires org.junit.jupiter.params;
}
