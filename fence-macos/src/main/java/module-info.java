/** The macOS backend of Fence. */
module dev.fence.macos {
  requires com.fasterxml.jackson.core;
  requires com.sun.jna;
  requires com.sun.jna.platform;
  requires dev.fence;

  provides dev.fence.spi.Backend with
      dev.fence.macos.SeatbeltBackend;
}
