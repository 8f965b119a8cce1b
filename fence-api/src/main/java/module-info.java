/** Runs commands confined by a policy. Start at {@link dev.fence.Sandbox}. */
module dev.fence {
  requires static transitive org.jspecify;
  requires static org.slf4j;
  requires com.fasterxml.jackson.core;
  requires com.fasterxml.jackson.databind;
  requires io.github.javadiffutils;
  requires io.netty.buffer;
  requires io.netty.codec;
  requires io.netty.codec.http;
  requires io.netty.codec.socks;
  requires io.netty.common;
  requires io.netty.handler;
  requires io.netty.transport;
  // Netty 4.1, which has no descriptor to say so, logs to it where it finds no logging library.
  requires java.logging;
  requires java.xml;
  requires java.management;

  // Without it Netty 4.1, which has no descriptor to say so, prints a notice and uses the heap.
  requires jdk.unsupported;

  exports dev.fence;
  exports dev.fence.proxy;
  exports dev.fence.config.json to
      dev.fence.cli,
      dev.fence.testkit;
  exports dev.fence.jvm to
      dev.fence.linux,
      dev.fence.testkit;
  exports dev.fence.limits to
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.net to
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.net.channel to
      dev.fence.http,
      dev.fence.linux;
  exports dev.fence.net.dial to
      dev.fence.linux;
  exports dev.fence.net.http to
      dev.fence.http;
  exports dev.fence.policy to
      dev.fence.http,
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.rules to
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.rules.command to
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.rules.file to
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.rules.host to
      dev.fence.http,
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.spi to
      dev.fence.http,
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.task to
      dev.fence.http,
      dev.fence.linux,
      dev.fence.macos;
  exports dev.fence.text to
      dev.fence.http,
      dev.fence.testkit,
      dev.fence.linux,
      dev.fence.macos;

  opens dev.fence.jvm to
      com.fasterxml.jackson.databind;
  opens dev.fence to
      com.fasterxml.jackson.databind;

  uses dev.fence.spi.Backend;
  uses dev.fence.spi.Interception.Provider;
}
