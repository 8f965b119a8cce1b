package dev.fence.cli;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Writes Fence's debug messages, and everyone's warnings, as one line each. */
final class DebugLogger extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1L;

  DebugLogger(String name) {
    this.name = name;
  }

  @Override
  public boolean isTraceEnabled() {
    return false;
  }

  @Override
  public boolean isDebugEnabled() {
    return name.startsWith("dev.fence.");
  }

  @Override
  public boolean isInfoEnabled() {
    return isDebugEnabled();
  }

  @Override
  public boolean isWarnEnabled() {
    return true;
  }

  @Override
  public boolean isErrorEnabled() {
    return true;
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      String pattern,
      Object @Nullable [] arguments,
      @Nullable Throwable failure) {
    String message =
        MessageFormatter.basicArrayFormat(pattern, arguments)
            + (failure == null ? "" : ": " + failure);
    DebugLog.write(
        level.name().toLowerCase(Locale.ROOT)
            + ": "
            + Console.printable(message.replace('\n', ' ')));
  }
}
