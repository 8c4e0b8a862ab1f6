// The one function of the project that stalls, for as long as STALL_MS says.
function buildReport() {
  for (const end = Date.now() + Number(process.env.STALL_MS ?? 0); Date.now() < end;);
  return { total: 3 };
}

module.exports = buildReport;
