package dev.fence.net.channel;

import dev.fence.task.Log;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.FastThreadLocalThread;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One of Netty's transports, and the event loops that its gateways share: at most one for each
 * core, each of which lives only while a gateway uses it.
 */
public final class Transport {
  private static final Log LOG = Log.of(Transport.class);
  private static final int MAX_LOOPS = Math.min(8, Runtime.getRuntime().availableProcessors());

  private final Function<ThreadFactory, EventLoopGroup> newGroup;
  private final Supplier<SocketChannel> newSocket;
  private final @Nullable Splicer splicer;
  private final List<Loop> loops = new ArrayList<>();

  /**
   * Describes a transport, starting nothing.
   *
   * @param newGroup makes a group of one event loop
   */
  public Transport(
      Function<ThreadFactory, EventLoopGroup> newGroup,
      Supplier<SocketChannel> newSocket,
      @Nullable Splicer splicer) {
    this.splicer = splicer;
    this.newGroup = newGroup;
    this.newSocket = newSocket;
  }

  SocketChannel newSocket() {
    return newSocket.get();
  }

  @Nullable Splicer splicer() {
    return splicer;
  }

  public synchronized Loop acquire() {
    if (loops.size() < MAX_LOOPS) {
      loops.add(new Loop());
    }
    Loop loop = loops.stream().min(Comparator.comparingInt(each -> each.users)).orElseThrow();
    loop.users++;
    return loop;
  }

  /** A shared event loop. */
  public final class Loop {
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final EventLoopGroup group = newGroup.apply(this::newThread);
    private int users;

    private Thread newThread(Runnable task) {
      Thread thread = new FastThreadLocalThread(task, "fence-net");
      thread.setDaemon(true);
      thread.setUncaughtExceptionHandler((t, e) -> LOG.warn("An event loop failed", e));
      threads.add(thread);
      return thread;
    }

    public EventLoop events() {
      return group.next();
    }

    /** Gives the loop back. The last user waits until its thread is gone. */
    public void release() throws InterruptedException {
      synchronized (Transport.this) {
        if (--users > 0) {
          return;
        }
        loops.remove(this);
      }
      var unused = group.shutdownGracefully(0, 0, TimeUnit.SECONDS);
      for (Thread thread : threads) {
        thread.join(TimeUnit.SECONDS.toMillis(5));
      }
    }
  }
}
