# shellcheck shell=bash
# job: Go: downloading a module, building and testing
# template: code
# advice: `--allow-local-port` or `--allow-domain` for a proxy of your own
# needs: --allow-local-port $PORT
# tools: go

prepare() {
  local module=example.test/greet@v1.0.0 versions=$REGISTRY/go/example.test/greet/@v
  put "$HOME/$module/greet.go" 'package greet' 'const Text = "hello"'
  put "$versions/v1.0.0.mod" 'module example.test/greet'
  put "$versions/v1.0.0.info" '{"Version": "v1.0.0"}'
  (cd ~ && python3 -c "import zipfile; zipfile.ZipFile('$versions/v1.0.0.zip', 'w').write('$module/greet.go')")
  put go.mod 'module app' 'go 1.19' 'require example.test/greet v1.0.0'
  put main.go 'package main' 'import "example.test/greet"' 'func main() { println(greet.Text) }'
  put main_test.go 'package main' 'import "testing"' 'func TestMain(t *testing.T) { main() }'
}

job() {
  export GOPROXY=$URL/go GOSUMDB=off
  go mod tidy
  go build && ./app
  go test >/dev/null
}
