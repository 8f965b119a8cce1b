/*
 * Linked into the launcher by scripts/sanitize. The launcher has no environment to take options
 * from, and no standard error to report to. It never frees what it needs until it exits.
 */
const char *__asan_default_options(void) { return "detect_leaks=0:log_path=" REPORTS "/asan"; }

const char *__ubsan_default_options(void) { return "print_stacktrace=1:log_path=" REPORTS "/ubsan"; }
