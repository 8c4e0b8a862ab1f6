// The time goes to a library that an addon is linked to.
// finding: long_callback
// env: ADDON=$TARGETS/libslow_addon.so
// expect: /finding/culprit/function = "resize_image"
// expect: /finding/culprit/owner = "dependency"
// expect: /finding/culprit/caller/function = "makeThumbnail"
const { onceRunning } = require('../common');

const addon = { exports: {} };
process.dlopen(addon, process.env.ADDON);

onceRunning(function makeThumbnail() {
  addon.exports();
});
