// One TLS handshake after another, with a slow key exchange. A shared secret stands in for a certificate.
// finding: loop_saturation
// expect: /finding/advice has TLS handshake
// expect: /finding/advice lacks synchronous
const tls = require('node:tls');
const { onceRunning } = require('../common');

const psk = Buffer.alloc(32, 1);
const settings = { ciphers: 'ECDHE-PSK-AES128-CBC-SHA256', maxVersion: 'TLSv1.2', ecdhCurve: 'brainpoolP512r1' };
const server = tls.createServer({ ...settings, pskCallback: () => psk }, (peer) => peer.end());
const client = {
  host: '127.0.0.1',
  secureContext: tls.createSecureContext(settings),
  pskCallback: () => ({ psk, identity: 'client' }),
  checkServerIdentity: () => undefined,
};

function connectUntil(end) {
  if (Date.now() >= end) return server.close();
  const socket = tls.connect({ ...client, port: server.address().port });
  socket.resume().on('end', () => connectUntil(end));
}

server.listen(0, '127.0.0.1', () => onceRunning(() => connectUntil(Date.now() + 1500)));
