package dev.fence.http;

import dev.fence.policy.Settings;
import dev.fence.spi.HttpOptions;
import dev.fence.spi.Interception;
import dev.fence.task.Cleanup;
import java.nio.file.Path;

/** The service through which the API finds this module. */
public final class InterceptorProvider implements Interception.Provider {
  @Override
  public Interception open(Settings settings, HttpOptions options, Path directory) {
    Cleanup resources = new Cleanup();
    try {
      return new HttpInterceptor(settings, options, directory, resources);
    } catch (RuntimeException | Error failure) {
      resources.close();
      throw failure;
    }
  }
}
