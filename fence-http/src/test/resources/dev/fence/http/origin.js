// The real host of the tests: HTTP/1.1 and HTTP/2 over TLS, and two other protocols. It prints its
// ports, and appends each request's head to seen.jsonl.
const crypto = require('crypto'), fs = require('fs'), zlib = require('zlib');
const keys = {key: fs.readFileSync('host.key'), cert: fs.readFileSync('host.pem')};
const note = (req, body) =>
  fs.appendFileSync('seen.jsonl', JSON.stringify({url: req.url, headers: req.headers, body}) + '\n');
let count = 0, waiting = [];

function answer(req, res, body) {
  const key = req.headers['x-key'] || '';
  const echo = JSON.stringify({url: req.url, key, login: req.headers.authorization, body});
  switch (req.url.split('?')[0]) {
    case '/version': return res.end(req.httpVersion);
    case '/count': return res.end(String(++count));
    case '/length': return res.end(String(body.length));
    case '/big': return res.end(Buffer.alloc(8 << 20, 'x'));
    case '/binary': return res.end(Buffer.from([0, 255, 254, 1]));
    case '/empty': res.statusCode = 204; return res.end();
    case '/redirect': return res.writeHead(302, {location: 'https://other.test/?k=' + key}).end();
    case '/gzip':
      return res.writeHead(200, {'content-encoding': 'gzip', 'set-cookie': 'session=crumb'})
        .end(zlib.gzipSync('zipped é ' + key));
    case '/brotli':
      return res.writeHead(200, {'content-encoding': 'br'}).end(zlib.brotliCompressSync(echo));
    case '/transfer':
      return res.writeHead(200, {'transfer-encoding': 'gzip, chunked'}).end(zlib.gzipSync(key));
    case '/messages': {
      const message = (flags, bytes) => Buffer.concat([Buffer.from([flags, 0, 0, 0, bytes.length]), bytes]);
      return res.writeHead(200, {'content-type': 'application/grpc', 'grpc-encoding': req.headers['grpc-encoding']})
        .end(Buffer.concat([message(1, zlib.gzipSync(key)), message(0, Buffer.from(key))]));
    }
    case '/spellings': {
      const url = encodeURIComponent(key), hex = c => c.charCodeAt(0).toString(16).padStart(4, '0');
      return res.end([encodeURIComponent(url), url.replace(/%../g, escape => escape.toLowerCase()),
        key.replace(/[>=]/g, c => '\\u' + hex(c)), key.replace(/>/g, c => '\\u' + hex(c)),
        key.replace(/[>+]/g, c => '\\u' + hex(c).toUpperCase()), Buffer.from(key).toString('base64url')].join(' '));
    }
    case '/split':
      return res.write('<' + key.slice(0, 9), () => setTimeout(() => res.end(key.slice(9) + '>'), 50));
    case '/cut':
      return res.writeHead(200, {'content-length': 9}).write('half', () => req.socket.destroy());
    case '/events':
      res.writeHead(200, {'content-type': 'text/event-stream'}).write('data: first\n\n');
      return waiting.push(res);
    case '/release':
      waiting.splice(0).forEach(open => open.end('data: second\n\n'));
      return res.end();
    default: res.setHeader('x-echo', key); return res.end(echo);
  }
}

function serve(req, res) {
  if (req.url === '/grpc.Echo/Chat') {
    res.writeHead(200, {'content-type': 'application/grpc'});
    req.on('data', message => res.write(message));
    return req.on('end', () => {
      res.addTrailers({'grpc-status': '0', 'x-echo': req.headers['x-key'] || 'none'});
      res.end();
    });
  }
  if (req.url === '/grpc.Echo/Missing') {
    return req.stream.respond({'content-type': 'application/grpc', 'grpc-status': '12'}, {endStream: true});
  }
  let body = '';
  req.on('data', part => body += part).on('end', () => {
    note(req, body.slice(0, 1000));
    answer(req, res, body);
  });
}

function webSocket(req, socket) {
  note(req, '');
  const accept = crypto.createHash('sha1')
    .update(req.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64');
  const frame = text => Buffer.concat([Buffer.from([0x81, text.length]), Buffer.from(text)]);
  socket.write(Buffer.concat([Buffer.from('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n'
    + `Connection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`), frame('key ' + req.headers['x-key'])]));
  socket.on('data', masked => socket.write(frame(masked.subarray(6).map((b, i) => b ^ masked[2 + i % 4]))));
}

const greet = socket => socket.on('error', () => {}).pipe(socket).write('hello\n');
const servers = {
  both: require('http2').createSecureServer({...keys, allowHTTP1: true}, serve),
  http1: require('https').createServer(keys, serve).on('upgrade', webSocket),
  plain: require('http').createServer(serve),
  plainHttp2: require('http2').createServer(serve),
  greeter: require('net').createServer(greet),
  tlsGreeter: require('tls').createServer(keys, greet),
};
Promise.all(Object.entries(servers).map(([name, server]) => new Promise(done =>
  server.listen(0, '127.0.0.1', () => done(name + '=' + server.address().port)))))
  .then(ports => console.log(ports.join(' ')));
process.on('uncaughtException', () => {});
process.stdin.resume().on('end', () => process.exit());
