package dev.fence.linux.kernel;

import dev.fence.text.PathText;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/** A struct sockaddr of any family, as bytes that may come from the command. Immutable. */
public final class SockAddr {
  /** 127.0.0.1, whatever address family this JVM prefers. */
  public static final InetAddress LOOPBACK = address(new byte[] {127, 0, 0, 1});

  /** ::1. */
  public static final InetAddress LOOPBACK6 =
      address(HexFormat.of().parseHex("0".repeat(31) + "1"));

  /** No address, as in a send on a connected socket. */
  public static final SockAddr NONE = new SockAddr(new byte[0]);

  private static final int IN_SIZE = 16;
  private static final int IN6_SIZE = 28;
  private static final int IN6_SIZE_WITHOUT_SCOPE = 24;
  private static final int UN_SIZE = 110;

  private final byte[] bytes;

  /** Takes ownership of the bytes. */
  public SockAddr(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Returns an address in the form for a socket of this family. IPv6 takes IPv4 ones mapped. */
  public static SockAddr inet(int family, InetSocketAddress address) {
    byte[] ip = address.getAddress().getAddress();
    boolean six = family == Net.AF_INET6 || ip.length == 16;
    ByteBuffer out = ByteBuffer.allocate(six ? IN6_SIZE : IN_SIZE);
    out.put(0, (byte) (six ? Net.AF_INET6 : Net.AF_INET)).putShort(2, (short) address.getPort());
    if (six && ip.length == 4) {
      out.putShort(18, (short) 0xffff);
    }
    return new SockAddr(out.put(six ? 24 - ip.length : 4, ip).array());
  }

  /** Returns an address in its own family. */
  public static SockAddr inet(InetSocketAddress address) {
    return inet(Net.AF_INET, address);
  }

  /** Returns a Unix address. An abstract name starts with NUL. */
  public static SockAddr unix(String name) {
    byte[] path = PathText.encode(name);
    return new SockAddr(
        ByteBuffer.allocate(2 + path.length).put(0, (byte) Net.AF_UNIX).put(2, path).array());
  }

  /** Returns the family, or -1 if the bytes are too few to have one. */
  public int family() {
    return bytes.length < 2 ? -1 : (bytes[0] & 0xff) | ((bytes[1] & 0xff) << 8);
  }

  /**
   * Returns the IP address and port, with a mapped IPv4 address unwrapped.
   *
   * @throws Errno as the kernel would, if this is no such address
   */
  public InetSocketAddress toInet() {
    boolean six = family() == Net.AF_INET6;
    if (!six && family() != Net.AF_INET) {
      throw new Errno(Errno.EAFNOSUPPORT);
    }
    if (bytes.length < (six ? IN6_SIZE_WITHOUT_SCOPE : IN_SIZE)) {
      throw new Errno(Errno.EINVAL);
    }
    byte[] ip = six ? Arrays.copyOfRange(bytes, 8, 24) : Arrays.copyOfRange(bytes, 4, 8);
    return new InetSocketAddress(address(ip), ByteBuffer.wrap(bytes).getChar(2));
  }

  /**
   * Returns the path, or the abstract name with its leading NUL, or nothing for an unnamed socket.
   *
   * @throws Errno as the kernel would, if this is no Unix address
   */
  public String toUnix() {
    if (family() != Net.AF_UNIX || bytes.length > UN_SIZE) {
      throw new Errno(Errno.EINVAL);
    }
    String name = PathText.decode(Arrays.copyOfRange(bytes, 2, bytes.length));
    int end = name.indexOf('\0');
    return end > 0 ? name.substring(0, end) : name;
  }

  /** Returns a copy of the bytes. */
  public byte[] toBytes() {
    return bytes.clone();
  }

  int length() {
    return bytes.length;
  }

  long copyTo(Arena arena) {
    return bytes.length == 0 ? 0 : arena.bytes(bytes);
  }

  /** Returns the address with these 4 or 16 bytes. */
  public static InetAddress address(byte[] ip) {
    try {
      return InetAddress.getByAddress(ip);
    } catch (UnknownHostException wrongLength) {
      throw new IllegalArgumentException(wrongLength);
    }
  }
}
