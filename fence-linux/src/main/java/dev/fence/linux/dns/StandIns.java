package dev.fence.linux.dns;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives each name an address of its own from 127.128.0.0/9. When the table is full the name unused
 * for longest is forgotten, and its address leads nowhere until eight million more are given out.
 */
final class StandIns {
  private static final int NETWORK = 0x7f80_0000;
  private static final int HOST_BITS = 0x007f_ffff;
  private static final int MAX_NAMES = 16_384;

  private final Map<String, Integer> byName = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Integer, String> byAddress = new HashMap<>();
  private int last;

  static boolean covers(int address) {
    return (address & ~HOST_BITS) == NETWORK;
  }

  int addressOf(String name) {
    Integer known = byName.get(name);
    if (known != null) {
      return known;
    }
    if (byName.size() >= MAX_NAMES) {
      byAddress.remove(byName.remove(byName.keySet().iterator().next()));
    }
    do {
      last = NETWORK | ((last + 1) & HOST_BITS);
      // Some clients take an address that ends in 0 or 255 for a network or a broadcast.
    } while ((last & 0xff) == 0 || (last & 0xff) == 0xff || byAddress.containsKey(last));
    byName.put(name, last);
    byAddress.put(last, name);
    return last;
  }

  @Nullable String nameOf(int address) {
    String name = byAddress.get(address);
    if (name != null) {
      var unused = byName.get(name); // Marks it as used.
    }
    return name;
  }
}
