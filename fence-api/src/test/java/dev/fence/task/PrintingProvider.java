package dev.fence.task;

import java.lang.reflect.Proxy;
import java.util.Arrays;
import org.slf4j.ILoggerFactory;
import org.slf4j.Logger;
import org.slf4j.helpers.NOP_FallbackServiceProvider;

/** An SLF4J provider that prints each call of a logger: its name, the method and the arguments. */
public final class PrintingProvider extends NOP_FallbackServiceProvider {
  @Override
  public ILoggerFactory getLoggerFactory() {
    return name ->
        (Logger)
            Proxy.newProxyInstance(
                Logger.class.getClassLoader(),
                new Class<?>[] {Logger.class},
                (logger, method, arguments) -> {
                  System.out.println(
                      name + " " + method.getName() + " " + Arrays.toString(arguments));
                  return null;
                });
  }
}
