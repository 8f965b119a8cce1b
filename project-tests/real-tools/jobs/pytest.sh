# shellcheck shell=bash
# job: pytest, with temp files, a server and a process pool
# template: code
# tools: pytest-3

prepare() {
  put test_app.py 'import multiprocessing, socket' \
    'def test_file(tmp_path): (tmp_path / "a").write_text("a")' \
    'def test_server():' '  with socket.create_server(("127.0.0.1", 0)) as server:' \
    '    socket.create_connection(server.getsockname()).close()' \
    'def test_pool():' '  with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]'
}

job() { pytest-3 -qq; }
