/** Secrets, mocked hosts, and HTTP record and replay for Fence. It has no API of its own. */
module dev.fence.http {
  requires com.fasterxml.jackson.databind;
  requires dev.fence;
  requires io.netty.buffer;
  requires io.netty.codec;
  requires io.netty.codec.http;
  requires io.netty.codec.http2;
  requires io.netty.common;
  requires io.netty.transport;
  requires org.bouncycastle.pkix;
  requires org.bouncycastle.provider;

  opens dev.fence.http.har to
      com.fasterxml.jackson.databind;

  provides dev.fence.spi.Interception.Provider with
      dev.fence.http.InterceptorProvider;
}
