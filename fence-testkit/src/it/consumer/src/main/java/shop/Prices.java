package shop;

/** Only sandboxed tests call this, so all of its coverage comes from forks. */
final class Prices {
  int withTax(int cents) {
    return cents < 100 ? cents : cents * 6 / 5;
  }
}
