package dev.fence.net;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;

/** One end of a connection, driven step by step by a test. */
record Peer(Socket socket) implements AutoCloseable {
  static final int PATIENCE_MILLIS = 30_000;

  static Peer of(Socket socket) throws IOException {
    socket.setSoTimeout(PATIENCE_MILLIS);
    return new Peer(socket);
  }

  /** Sends text, in which a bar stands for CRLF. */
  Peer send(String text) throws IOException {
    socket.getOutputStream().write(text.replace("|", "\r\n").getBytes(ISO_8859_1));
    return this;
  }

  String until(String end) throws IOException {
    StringBuilder text = new StringBuilder();
    while (!text.toString().replace("\r\n", "|").endsWith(end)) {
      int next = socket.getInputStream().read();
      if (next < 0) {
        throw new EOFException("after " + text);
      }
      text.append((char) next);
    }
    return text.toString().replace("\r\n", "|");
  }

  String head() throws IOException {
    return until("||");
  }

  String rest() throws IOException {
    return new String(socket.getInputStream().readAllBytes(), ISO_8859_1).replace("\r\n", "|");
  }

  void reset() throws IOException {
    socket.setSoLinger(true, 0);
    socket.close();
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
