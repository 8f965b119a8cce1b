package dev.fence.http.tls;

import dev.fence.task.Background;
import dev.fence.task.Log;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * Makes the JVM compile AES-GCM early. It uses the processor's instructions for that cipher only
 * from optimised code, and optimises after some thousand calls. With one call for each TLS record,
 * the first few hundred megabytes would pass at a twentieth of the speed.
 */
public final class CipherWarmUp {
  private static final Log LOG = Log.of(CipherWarmUp.class);
  private static final AtomicBoolean STARTED = new AtomicBoolean();
  private static final int CALLS = 30_000;

  private CipherWarmUp() {}

  /** Starts it in the background, once in a JVM. */
  public static void start() {
    if (!STARTED.getAndSet(true)) {
      Background.run(CipherWarmUp::run);
    }
  }

  private static void run() {
    try {
      Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
      cipher.init(
          Cipher.ENCRYPT_MODE,
          new SecretKeySpec(new byte[16], "AES"),
          new GCMParameterSpec(128, new byte[12]));
      ByteBuffer in = ByteBuffer.allocate(32);
      ByteBuffer out = ByteBuffer.allocate(64);
      for (int call = 0; call < CALLS; call++) {
        cipher.update(in.clear(), out.clear());
      }
    } catch (GeneralSecurityException unavailable) {
      LOG.debug("AES-GCM was not warmed up", unavailable);
    }
  }
}
