package dev.fence.linux.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetSocketAddress;

/** Any bytes give an errno, or an address that is the same once written and read again. */
public final class SockAddrFuzzer {
  private SockAddrFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) {
    SockAddr given = new SockAddr(input);
    try {
      if (given.family() == Net.AF_UNIX) {
        String name = given.toUnix();
        assertThat(SockAddr.unix(name).toUnix()).isEqualTo(name);
        assertThat(input).startsWith(SockAddr.unix(name).toBytes());
      } else {
        InetSocketAddress address = given.toInet();
        assertThat(SockAddr.inet(given.family(), address).toInet()).isEqualTo(address);
      }
    } catch (Errno refused) {
      // The command gets this as the result of its call.
    }
  }
}
