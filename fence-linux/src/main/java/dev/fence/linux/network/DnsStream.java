package dev.fence.linux.network;

import dev.fence.linux.dns.Names;
import dev.fence.linux.kernel.Net;
import dev.fence.linux.kernel.SockAddr;
import dev.fence.spi.Egress;
import java.nio.ByteBuffer;

/** One TCP connection to the name service, on which each message follows its length. */
final class DnsStream {
  private final int fd;
  private final Names names;
  private final Egress asker;
  private final ByteBuffer unread = ByteBuffer.allocate(Short.BYTES + NameService.MAX_QUERY);

  DnsStream(int fd, Names names, Egress asker) {
    this.asker = asker;
    this.fd = fd;
    this.names = names;
  }

  /** Answers what has come. Returns false when the client has gone, or makes no sense. */
  boolean serve() {
    Net.Datagram more = Net.receive(fd, unread.remaining(), 0);
    if (more == null || !more.data().hasRemaining()) {
      return false;
    }
    unread.put(more.data()).flip();
    while (unread.remaining() >= Short.BYTES
        && unread.remaining() >= Short.BYTES + unread.getChar(unread.position())) {
      byte[] query = new byte[unread.getChar()];
      unread.get(query);
      byte[] answer = names.answer(query, asker);
      if (answer == null || !send(answer)) {
        return false;
      }
    }
    return unread.compact().hasRemaining();
  }

  private boolean send(byte[] answer) {
    ByteBuffer framed = ByteBuffer.allocate(Short.BYTES + answer.length);
    framed.putShort((short) answer.length).put(answer);
    return Net.send(fd, framed.array(), SockAddr.NONE) == framed.capacity();
  }
}
