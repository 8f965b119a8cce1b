/** The Linux backends of Fence. */
module dev.fence.linux {
  requires com.sun.jna;
  requires com.sun.jna.platform;
  requires dev.fence;
  requires io.netty.buffer;
  requires io.netty.common;
  requires io.netty.transport;
  requires io.netty.transport.classes.epoll;
  requires io.netty.transport.unix.common;

  // These hold only the native library, and Netty 4.2 does not require them itself.
  requires io.netty.transport.epoll.linux.aarch_64;
  requires io.netty.transport.epoll.linux.x86_64;

  provides dev.fence.spi.Backend with
      dev.fence.linux.BubblewrapBackend,
      dev.fence.linux.LandlockBackend;
}
