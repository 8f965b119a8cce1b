# shellcheck shell=bash
# job: cargo: fetching a dependency, building and running
# template: code
# tools: cargo
# volatile: \./target/

prepare() {
  mkdir ~/greet && cd ~/greet
  put Cargo.toml '[package]' 'name = "greet"' 'version = "1.0.0"'
  put src/lib.rs 'pub const TEXT: &str = "hello";'
  repository
  cd "$PROJECT"
  put Cargo.toml '[package]' 'name = "app"' 'version = "1.0.0"' \
    '[dependencies]' "greet = { git = \"file://$HOME/greet\" }"
  put src/main.rs 'fn main() { println!("{}", greet::TEXT); }'
}

job() { cargo run -q; }
