// A new TLS context for each request.
// finding: long_callback
// expect: /finding/culprit/function = "prepareRequest"
// expect: /finding/advice has TLS contexts
const tls = require('node:tls');
const { repeatOnceRunning } = require('../common');

repeatOnceRunning(function prepareRequest() {
  tls.createSecureContext({ ca: [...tls.rootCertificates] });
});
