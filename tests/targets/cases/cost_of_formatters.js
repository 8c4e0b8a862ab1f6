// A new formatter for each date.
// finding: long_callback
// expect: /finding/culprit/function = "formatDay"
// expect: /finding/advice has goes to Intl
const { repeatOnceRunning } = require('../common');

repeatOnceRunning(function formatDay() {
  new Intl.DateTimeFormat('en-US', { timeZone: 'Europe/Paris', day: 'numeric' }).format(0);
});
