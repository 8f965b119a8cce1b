module app {
  requires dev.fence;
  requires jdk.httpserver;
}
